import data from '../../../rules/web.json' with { type: 'json' };
import { matchesWildcard } from '../../util/wildcard.ts';
import type { CompiledPolicy } from '../compile.ts';
import { createApproval, createRestriction, type Match } from '../match.ts';
import { getRuleDomain, mapRuleLists, NO_RULES, normalizeHost, type Rule, type RuleList } from '../rule.ts';

const PREAPPROVED = createApproval('preapproved-site');

/** `*` alone matches any host, and a leading `*.` any subdomain. Elsewhere `*` does not cross a dot. */
function matchesHost(pattern: string, host: string): boolean {
  if (pattern === '*') return true;
  const patternLabels = pattern.split('.');
  const hostLabels = host.split('.');
  const extraCount = hostLabels.length - patternLabels.length;
  if (extraCount < 0 || (extraCount > 0 && patternLabels[0] !== '*')) return false;
  return patternLabels.every((label, index) => matchesWildcard(label, hostLabels[index + extraCount] as string));
}

const matchDomainRules = (policy: CompiledPolicy, list: RuleList, host: string): readonly Rule[] =>
  policy.indexes[list]
    .findCandidates('WebFetch', host)
    .filter((rule) => matchesHost(getRuleDomain(rule) as string, host));

/** Matches Monitor's WebSocket form. No command pattern applies to it, but WebFetch deny rules and `deniedDomains` do. */
export function matchWebSocketCall(policy: CompiledPolicy, url: string, toolAllowRules: readonly Rule[]): Match {
  const host = normalizeHost(new URL(url).hostname);
  const isDenied = policy.settings.deniedDomains?.some((pattern) => matchesHost(normalizeHost(pattern), host));
  return {
    rules: { deny: matchDomainRules(policy, 'deny', host), ask: NO_RULES, allow: toolAllowRules },
    runCheck: () => (isDenied ? createRestriction('deny', 'denied-domain') : undefined),
  };
}

export function matchFetchCall(policy: CompiledPolicy, address: string, toolAllowRules: readonly Rule[]): Match {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const host = normalizeHost(url?.hostname ?? '');
  const { deny, ask, allow } = mapRuleLists((list) => matchDomainRules(policy, list, host));
  const page = `${url?.hostname}${url?.pathname}/`;
  const isPreapproved = data.preApproved.some((site) => page.startsWith(`${site}/`));
  return {
    rules: { deny, ask, allow: [...allow, ...toolAllowRules] },
    getFallback: () => (isPreapproved ? PREAPPROVED : undefined),
  };
}
