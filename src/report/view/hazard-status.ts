import { SANDBOX_NETWORK_NOTICE, SANDBOX_TOOLS_NOTICE } from '../../messages/sandbox.ts';
import { formatInlineCode, formatList } from '../../util/text.ts';
import type { HazardReport, Report } from '../json/report-types.ts';

export type CoverageStatus = HazardReport['status'] | 'personal' | 'contained';

export const COVERAGE_LABELS: Record<CoverageStatus, { label: string; meaning: string }> = {
  open: { label: 'open', meaning: 'no rule stops it' },
  leaky: { label: 'leaky', meaning: 'a rule stops some of its calls, and others get past' },
  personal: { label: 'personal', meaning: 'only user or local settings stop it, which teammates and CI lack' },
  guarded: { label: 'guarded', meaning: 'rules stop all its ordinary calls, in every mode' },
  contained: {
    label: 'contained',
    meaning: 'the sandbox stops every shell route to it, and rules stop the other tools',
  },
};

export function getCoverageStatus({ status, personal, contained, unguardedTools }: HazardReport): CoverageStatus {
  if (status === 'guarded' && personal) return 'personal';
  return contained && !unguardedTools?.length ? 'contained' : status;
}

/** Whether rules, or rules and the sandbox together, block all the calls of `hazard`. */
export const isHazardBlocked = (hazard: HazardReport): boolean =>
  hazard.status === 'guarded' || getCoverageStatus(hazard) === 'contained';

/** Whether the hazard is blocked for teammates and CI too. Every count of guarded hazards uses this. */
export const isGuardedStatus = (status: CoverageStatus | undefined): boolean =>
  status === 'guarded' || status === 'contained';

/** Returns what an enabled sandbox does and does not limit. */
export function describeSandbox({ sandbox }: Report): string | undefined {
  if (!sandbox) return undefined;
  const exits = formatList(
    sandbox.exits.map(({ text }) => text),
    { maxCount: sandbox.exits.length },
  );
  return [
    exits
      ? `Commands run in the sandbox, but ${exits}. So it contains no hazard.`
      : 'Every command runs in the sandbox.',
    sandbox.personal && 'That depends on your own settings, which teammates and CI lack.',
    SANDBOX_TOOLS_NOTICE,
    SANDBOX_NETWORK_NOTICE,
  ]
    .filter(Boolean)
    .join(' ');
}

export const isReportHazardRequired = (hazard: HazardReport): boolean => hazard.required !== 'off';

/** Lists the hazards that are blocked fully or partly, and by what. Beside a sandbox, also the open required ones. */
export function buildCoverageViews({ hazards, rules, sandbox }: Report, maxRules: number) {
  const buildView = (hazard: HazardReport) => {
    const guards = hazard.guards.flatMap((index) => rules[index] ?? []);
    const rulesText = (['deny', 'ask'] as const).flatMap((list) => {
      const texts = guards.filter((rule) => rule.list === list).map((rule) => formatInlineCode(rule.text));
      return texts.length ? `${list} ${formatList(texts, { maxCount: maxRules })}` : [];
    });
    const tools = hazard.unguardedTools ?? [];
    const sandboxText =
      tools.length > 0 ? `the sandbox for commands, which does not limit ${formatList(tools)}` : 'the sandbox';
    const parts = hazard.contained ? [sandboxText, ...rulesText] : rulesText;
    return { title: hazard.title, coverageStatus: getCoverageStatus(hazard), rulesText: parts.join('; ') || 'no rule' };
  };
  const order: CoverageStatus[] = ['contained', 'guarded', 'personal', 'leaky', 'open'];
  return hazards
    .filter((hazard) => hazard.status !== 'open' || (sandbox && isReportHazardRequired(hazard)))
    .map(buildView)
    .sort((a, b) => order.indexOf(a.coverageStatus) - order.indexOf(b.coverageStatus));
}
