import { PATTERN_LIST_LINT, type RuleLintSet, splitPatternList } from './rule-lint.ts';

/** Extracts the host from a URL, or from a name with a port, a path or spaces. */
function toDomainSpecifiers(text: string): string[] {
  const host = text
    .trim()
    .replace(/^(?:domain|host)\s*[:=]\s*/i, '')
    .replace(/^[\w*]+:\/\//, '')
    .replace(/[/:].*/s, '')
    .trim();
  return /[.*]|^localhost$/.test(host) ? [`domain:${host.replace(/^\./, '*.')}`] : [];
}

export const DOMAIN_LINTS = {
  simpleTextPattern: /^domain:[\w*][\w*.-]*$/,
  lints: [
    {
      ...PATTERN_LIST_LINT,
      pattern: /^domain:[^,|{]*[,|]/,
      suggestFix: (text) => splitPatternList(text).flatMap(toDomainSpecifiers),
    },
    {
      code: 'url-path',
      pattern: /[^/]\/[^/*]/,
      suggestFix: toDomainSpecifiers,
      isSpeculative: true,
    },
    { code: 'missing-domain-prefix', pattern: /^(?!domain:)/, suggestFix: toDomainSpecifiers },
    {
      code: 'invalid-host',
      pattern: /^domain:(?:$|\.|(?!\[)[^\s/:]*[\s/:])/,
      suggestFix: toDomainSpecifiers,
    },
  ],
} as const satisfies RuleLintSet;
