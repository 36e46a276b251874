import { CHECKS } from '../checks/registry.ts';

/** The top-level keys of each JSON report: usage, audit, portfolio, diff, fix, explain (two), checks, one check, one hazard. */
const JSON_SIGNATURES = [
  ['schemaVersion', 'transcripts', 'proposals'],
  ['schemaVersion', 'claudeCodeVersion', 'findings'],
  ['schemaVersion', 'projects'],
  ['schemaVersion', 'ref', 'loosened'],
  ['schemaVersion', 'written', 'withheld'],
  ['call', 'verdict', 'answers'],
  ['hazard', 'callCount', 'answers'],
  ['checks', 'hazards'],
  ['kind', 'id', 'threat', 'remedy', 'example'],
  ['kind', 'id', 'threat', 'spellings'],
];

/**
 * A text report matches every pattern of one entry. The first is anchored at the start, so that a document that quotes
 * a report does not match. An entry stays as long as a released version's reports need it.
 */
const TEXT_SIGNATURES = [
  [/^(## )?Permission usage\n\n\d+ calls? in \d/],
  [/^<!doctype html>\n/, /^<title>Permission usage<\/title>$/m, /content="default-src 'none'; style-src 'sha256-/],
  [/^(PASSED|FAILED) {2}/, /^Models Claude Code \d/m],
  [/^(PASSED|FAILED) {2}(\d+ projects: \d|Since\s+`)/],
  [/^## (✅|❌) Permission audit of /],
  [/^## perm-audit diff: (passed|failed)\n/],
  [
    /^<!doctype html>\n/,
    /^<title>[^<]*Permission audit[^<]*<\/title>$/im,
    /content="default-src 'none'; style-src 'sha256-/,
  ],
  [/^(::(error|warning|notice) |perm-audit: )/, /(^|\n)perm-audit: (no findings|\d+ (error|warning|notice)).*\n*$/],
  [/^(## )?`/, /^( {2}|- \*\*)(allow|classifier|ask|deny|unavailable)(\*\*:)? +in \w/m],
  [/^(## )?Can an agent /, /\n\nWith one directory, this command lists every agent and mode\.\n*$/],
  [/^(## )?Can an agent /, /\sEach\s+line\s+has\s+the\s+most\s+permissive\s+of\s+\d/],
  [/^Directory\s+`/, /^(Nothing to fix: |Applied |Left to you: |`perm-audit fix --write` applies |error: )/m],
  [/^0 calls\.\n*$/],
  [
    /^(Nothing to fix: no finding |(Applied|Left to you:|Manual review:|`perm-audit fix --write` applies) [\d,]+ (fix|remed))/,
  ],
  [/^(## )?Checks\n/, /\n`perm-audit checks ID` explains one\.\n*$/],
  [/^(## )?[\w-]+\n\nAn agent could /, /\sThe\s+gate\s+requires\s/],
  [
    new RegExp(`^(## )?(${CHECKS.map(({ meta }) => meta.id).join('|')})\n\n`),
    /^(### )?Example$/m,
    /^(### )?(Fix|Remedy)$/m,
  ],
];

const hasKeys = (value: unknown, keys: readonly string[]): boolean =>
  typeof value === 'object' && value !== null && keys.every((key) => key in value);

const isArrayOf = (list: unknown, test: (element: never) => boolean): boolean =>
  Array.isArray(list) && (list as never[]).every(test);

function isJsonReport(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isJsonReport);
  const { runs, projects = [] } = (value ?? {}) as { runs?: unknown[]; projects?: unknown };
  const isOwnRun = (run?: { tool?: { driver?: { name?: string } } }) => run?.tool?.driver?.name === 'perm-audit';
  if (runs?.length) return isArrayOf(runs, isOwnRun);
  const isProject = (project: unknown) =>
    ['findings', 'withheld', 'answers', 'error'].some((key) => hasKeys(project, ['dir', key]));
  return JSON_SIGNATURES.some((keys) => hasKeys(value, keys)) && isArrayOf(projects, isProject);
}

/** Whether `content` is a report of any perm-audit command, in any format. */
export function isReport(content: string): boolean {
  const text = content.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  try {
    return isJsonReport(JSON.parse(text));
  } catch {
    return TEXT_SIGNATURES.some((patterns) => patterns.every((pattern) => pattern.test(text)));
  }
}
