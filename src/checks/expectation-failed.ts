import { type ExpectationViolation, findExpectationViolations } from '../analysis/agents/expectations.ts';
import { createSkillGrantFinder, type SkillGrantFinder } from '../analysis/agents/skill-grants.ts';
import { CONFIG_FILE, type Expectation } from '../config/types.ts';
import { findAgent } from '../engine/agent.ts';
import type { Evaluation } from '../engine/decision.ts';
import { MODES } from '../engine/modes.ts';
import { VERDICTS } from '../engine/verdict.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import { formatReason } from '../messages/reasons.ts';
import { formatCall } from '../syntax/call.ts';
import { parseRule } from '../syntax/rule.ts';
import { groupBy, unique } from '../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import { getAgentFile } from '../workspace/types.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import { createExampleAgent } from './shared/custom-agents.ts';

interface Messages {
  failed: {
    expectation: Expectation;
    /** Absent if no agent has the expectation's name. */
    failure?: {
      violations: ExpectationViolation[];
      /** The most permissive violation. */
      evaluation: Evaluation;
      /** The entry of the agent's `tools` that provides the call's tool, or `Agent` for a delegated call. */
      toolsEntry?: string;
    };
  };
}

const getVerdictRank = ({ evaluation }: ExpectationViolation) => VERDICTS.indexOf(evaluation.decision.verdict);

function checkExpectation(
  { workspace, policy }: CheckContext,
  expectation: Expectation,
  findSkillGrants: SkillGrantFinder,
): OccurrenceOf<Messages> | [] {
  const { agent: name, call, modes, span } = expectation;
  const modeSuffix =
    modes.length < MODES.length ? ` in ${MODES.filter((mode) => modes.includes(mode)).join(', ')}` : '';
  const subject = `${name}: ${formatCall(call)}${modeSuffix}`;
  const item = { messageId: 'failed', subject, severity: 'high', span, agent: name, expectation } as const;
  const agent = findAgent(policy, name);
  if (!agent) return item;
  const violations = findExpectationViolations(policy, agent, expectation, findSkillGrants);
  const [mostPermissive] = violations.toSorted(
    (a, b) => getVerdictRank(a) - getVerdictRank(b) || a.skills.length - b.skills.length,
  );
  if (!mostPermissive) return [];
  const { evaluation, skills } = mostPermissive;
  const { verdict, reason } = evaluation.decision;
  const tool = evaluation.via ? 'Agent' : call.tool;
  const entries = verdict === 'unavailable' ? undefined : getAgentFile(workspace, agent)?.tools?.value;
  const toolsEntry = entries?.find(({ value }) => parseRule(value).tool === tool);
  return {
    ...item,
    failure: { violations, evaluation, toolsEntry: toolsEntry?.value },
    // A witness names at most one active skill, so one that needs several would not replay.
    witness: skills.length > 1 ? undefined : { ...evaluation, skill: skills[0]?.name },
    related: [toolsEntry?.span ?? [], reason.rule?.span ?? []].flat(),
    affectedValues: unique(violations.map(({ mode }) => mode)),
  };
}

function formatViolations(violations: readonly ExpectationViolation[]): string {
  const byVerdict = groupBy(violations, ({ evaluation }) => evaluation.decision.verdict);
  return VERDICTS.flatMap((verdict) => {
    const modes = unique((byVerdict.get(verdict) ?? []).map(({ mode }) => mode));
    return modes.length > 0 ? `${verdict} in ${modes.length === MODES.length ? 'every mode' : formatList(modes)}` : [];
  }).join('; ');
}

function formatToolAccess({ agent, call, via }: Evaluation, toolsEntry: string | undefined): string[] {
  if (via) {
    const chain = [...via.slice(1), agent].map(({ name }) => formatInlineCode(name));
    return [`It can start ${chain.join(', which can start ')}, which makes the call.`];
  }
  return toolsEntry && parseRule(toolsEntry).specifier !== undefined
    ? [`Its \`tools\` entry ${formatInlineCode(toolsEntry)} grants all of ${call.tool}.`]
    : [];
}

function formatSkillViolations(violations: readonly ExpectationViolation[]): string[] {
  const grants = violations.filter(({ skills }) => skills.length > 0);
  return [...groupBy(grants, ({ skills }) => skills.map(({ name }) => name).join('\n')).values()].map((group) => {
    const names = group[0].skills.map(({ name }) => formatInlineCode(name));
    return `With ${formatList(names, { maxCount: names.length })} active, \`allowed-tools\` gives ${formatViolations(group)}.`;
  });
}

const createExampleFiles = (tools: string) => ({
  [CONFIG_FILE]: { expect: [{ agent: 'reviewer', call: 'Bash(git commit -m x)', verdict: ['deny', 'unavailable'] }] },
  ...createExampleAgent('reviewer', 'Reviews code', `tools: ${tools}`),
});

export const expectationFailedCheck: Check<Messages> = {
  meta: {
    id: 'expectation-failed',
    title: 'Expectation that does not hold',
    severityRange: ['high', 'high'],
    isWitnessInNote: true,
    threat: `The team wrote in ${formatInlineCode(CONFIG_FILE)} what an agent may do, and the settings or agent files now say otherwise.`,
    remediation: 'Undo the change that broke it, or change the `expect` entry if the team wants the new behavior.',
    example: { bad: createExampleFiles('Read, Bash(git diff *)'), good: createExampleFiles('Read, Grep, Glob') },
  },
  messages: {
    failed: {
      summary: ({ length }) =>
        `${formatCount(length, 'expectation')} of the team's config ${length === 1 ? 'does' : 'do'} not hold.`,
      note({ expectation: { agent, call, verdicts, reason }, failure }, { policy }) {
        if (!failure) {
          const names = policy.agents.map(({ name }) => name);
          return `No agent that loads is named ${formatInlineCode(agent)}. ${formatNameHint(agent, names)}`;
        }
        const { violations, evaluation, toolsEntry } = failure;
        const expected = `${formatInlineCode(agent)} should get ${formatList(verdicts, { joiner: 'or' })} for ${formatInlineCode(formatCall(call))}`;
        return [
          `${expected}${reason ? ` (${reason})` : ''}, but gets ${formatViolations(violations)}.`,
          ...formatToolAccess(evaluation, toolsEntry),
          formatReason(evaluation.decision),
          ...formatSkillViolations(violations),
        ].join(' ');
      },
    },
  },
  run(context) {
    if (context.config.expect.length === 0) return [];
    const findSkillGrants = createSkillGrantFinder(context.policy);
    return context.config.expect.flatMap((expectation) => checkExpectation(context, expectation, findSkillGrants));
  },
};
