import { UNRESTRICTED_AGENT } from '../../../engine/agent.ts';
import { decide } from '../../../engine/decide.ts';
import { getRuleDomain, type Rule } from '../../../engine/rule.ts';
import { type Call, createCall } from '../../../syntax/call.ts';
import { matchesWildcard } from '../../../util/wildcard.ts';
import { type SpecifierMatcher, WILDCARD_SENTINEL } from './specifier-matcher.ts';

function createSampleFetches(rule: Rule, filler: string): Call[] {
  // A tilde is valid in a URL's host, and occurs in no real host name.
  const label = filler === WILDCARD_SENTINEL ? '~' : filler;
  const domain = getRuleDomain(rule) ?? '';
  const host = domain === '*' ? `${label}.example` : domain.replaceAll('*', label);
  const hosts = /^\*(?:\.|$)/.test(domain) ? [host, `${label}.${host}`] : [host];
  return hosts.map((each) => createCall('WebFetch', `https://${each}/`));
}

/** Returns a third party's host that `rule` matches because its `*` is not a whole first label: `*x.com`, `x.*`. */
export function findUnintendedHost(rule: Rule): string | undefined {
  const domain = getRuleDomain(rule) ?? '';
  if (/^\*[^.*]+\.[^.*]+$/.test(domain)) return `not${domain.slice(1)}`;
  return domain.endsWith('.*') ? `${domain.slice(0, -1).replaceAll('*', 'x')}zip` : undefined;
}

export const domainSpecifierMatcher: SpecifierMatcher = {
  createSamples: (_, rule, filler) => createSampleFetches(rule, filler),
  getLiteralPattern: (rule) => getRuleDomain(rule) ?? '',
  subsumes: (policy, wide, narrow) =>
    matchesWildcard(domainSpecifierMatcher.getLiteralPattern(wide), domainSpecifierMatcher.getLiteralPattern(narrow)) &&
    createSampleFetches(narrow, WILDCARD_SENTINEL).every((call) =>
      decide(policy, UNRESTRICTED_AGENT, 'default', call).matchedRules.includes(wide),
    ),
};
