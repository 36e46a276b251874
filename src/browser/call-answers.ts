// The call tester's view model. It does not use the DOM.
import { getEffectivePermission } from '../analysis/agents/effective-permissions.ts';
import { createSkillGrantFinder } from '../analysis/agents/skill-grants.ts';
import { getSandboxOutcome } from '../analysis/sandbox/outcome.ts';
import type { Agent } from '../engine/agent.ts';
import type { Decision, Evaluation } from '../engine/decision.ts';
import { compileHookMatcher } from '../engine/hooks.ts';
import { getAvailableMode, type Mode } from '../engine/modes.ts';
import { isMorePermissive } from '../engine/verdict.ts';
import { formatReason } from '../messages/reasons.ts';
import { toSandboxExplanation } from '../report/json/sandbox-explanation.ts';
import { formatEachAsInlineCode, truncateList, VERDICT_LABELS } from '../report/view/labels.ts';
import { type Call, createCall, formatCall } from '../syntax/call.ts';
import { parseCallArgument, validateCall } from '../syntax/call-input.ts';
import { groupBy, uniqueBy } from '../util/collections.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import { buildAgentCausesView } from './agent-causes.ts';
import { type CallLimit, findCallLimits } from './call-limits.ts';
import { applyDirectoryAliases, type DirectoryAssumption } from './directory-assumptions.ts';
import { getLocationText, type PagePolicy } from './page-policy.ts';

const MAX_LISTED_SUBCOMMANDS = 20;

const URL_PATTERN = /^https?:\/\/\S+$/i;
/** One word with a slash or a dot. A script is more likely to be run than read. */
const PATH_PATTERN = /^(?!.*\.(?:sh|bash)$)(?=.*[./\\])[^\s|;&<>()$`'"]+$/;

/** Parses `text` as the input of `tool`. An empty `tool` selects WebFetch for a URL, and Read for a path. */
export function parseTesterInput(text: string, tool: string): Call {
  const subject = text.trim();
  const selectedTool = tool || (URL_PATTERN.test(subject) ? 'WebFetch' : PATH_PATTERN.test(subject) && 'Read');
  if (!selectedTool) return validateCall(parseCallArgument(text), 'the call');
  return validateCall(createCall(selectedTool, selectedTool === 'Bash' ? text : subject), 'the call');
}

function buildEvidenceView(call: string, decision: Decision) {
  const { verdict, reason } = decision;
  const text = JSON.stringify(reason.rule?.text);
  return {
    call,
    verdict,
    label: VERDICT_LABELS[verdict].label,
    reason: formatReason(decision),
    locationText: reason.rule && getLocationText(reason.rule),
    source: reason.rule && { text, start: 0, length: text.length },
  };
}

const buildEvaluationView = ({ call, decision, via, agent }: Evaluation) => ({
  ...buildEvidenceView(formatCall(call), decision),
  chain: via && formatEachAsInlineCode([...via.slice(1), agent].map(({ name }) => name)).join(', which starts '),
});

const buildAssumptionView = ({ text, directory }: DirectoryAssumption) => ({
  code: 'assumed-directory',
  text: `This assumes that ${formatInlineCode(text)} is the ${directory} directory, whose location this page omits. If it is not, the answer could differ.`,
  isWarning: true,
});

function buildLimitView(limit: CallLimit) {
  const buildView = (text: string) => ({ code: limit.code, text, isWarning: limit.code !== 'symlink' });
  switch (limit.code) {
    case 'masked-rule':
      return buildView(
        `The answer could differ: the ${limit.rule.list} rule ${formatInlineCode(limit.rule.text)} (${getLocationText(limit.rule)}) depends on a credential or a directory name that this page omits. \`perm-audit explain\` has the exact answer.`,
      );
    case 'masked-setting':
      return buildView(
        'The answer could differ: `sandbox.excludedCommands` contains a credential that this page omits. `perm-audit explain` has the exact answer.',
      );
    case 'renamed-directory':
      return buildView(
        `The answer could differ if ${formatInlineCode(limit.path)} spells out the location of the home directory or the project, which this page omits. Start it with \`~/\` or \`./\`, or use \`perm-audit explain\`.`,
      );
    case 'symlink':
      return buildView('This assumes that no path in the call is a symlink. `perm-audit explain` follows symlinks.');
  }
}

/** Returns a function that evaluates a call for each agent in each mode. Agents with equal answers share a row. */
export function createCallEvaluator(page: PagePolicy) {
  const { policy, modes } = page;
  const findSkillGrants = createSkillGrantFinder(policy);
  const hooks = page.hooks.map((hook) => ({ ...hook, selectsTool: compileHookMatcher(hook.matcher) }));

  function buildAnswer(agent: Agent, mode: Mode, call: Call) {
    const { direct, transitive } = getEffectivePermission(policy, agent, mode, call);
    const { verdict, subcommands = [] } = direct.decision;
    const { visible, omittedCount } = truncateList(subcommands.length > 1 ? subcommands : [], MAX_LISTED_SUBCOMMANDS);
    const isIntercepting = (hook: (typeof hooks)[number]) =>
      (hook.agent === undefined || hook.agent === agent.definition?.name) && hook.selectsTool(call.tool);
    const availableMode = getAvailableMode(policy, mode);
    return {
      mode,
      fallbackMode: availableMode === mode ? undefined : availableMode,
      direct: buildEvaluationView(direct),
      delegated: transitive.via && buildEvaluationView(transitive),
      mostPermissiveVerdict: transitive.decision.verdict,
      label: VERDICT_LABELS[transitive.decision.verdict].label,
      subcommands: visible.map((subcommand) => buildEvidenceView(subcommand.command, subcommand)),
      omittedSubcommandCount: omittedCount,
      skillGrants: findSkillGrants(agent, mode, call).map(({ skills, evaluation }) => ({
        names: formatList(formatEachAsInlineCode(skills.map(({ name }) => name))),
        ...buildEvaluationView(evaluation),
      })),
      hookLocations:
        verdict === 'unavailable' ? '' : formatList(hooks.filter(isIntercepting).map((hook) => hook.locationText)),
    };
  }

  return (typedCall: Call) => {
    const { call, assumptions } = applyDirectoryAliases(page, typedCall);
    const evaluations = [...page.agents.keys()].map((agent) => ({
      agent,
      answers: modes.map((mode) => buildAnswer(agent, mode, call)),
    }));
    const rows = [...groupBy(evaluations, ({ answers }) => JSON.stringify(answers)).values()].map((group) => {
      const agents = group.map(({ agent }) => agent);
      const names = agents.map(({ name }) => name);
      return { agents, names: formatList(names, { maxCount: names.length }), answers: group[0].answers };
    });
    const canRun = rows.some(({ answers }) => answers.some(({ direct }) => isMorePermissive(direct.verdict, 'deny')));
    const sandbox = canRun ? getSandboxOutcome(policy, call) : undefined;
    return {
      tool: call.tool,
      modes,
      rows,
      sandboxText: sandbox && toSandboxExplanation(sandbox).text,
      limits: [
        ...uniqueBy(assumptions, ({ text }) => text).map(buildAssumptionView),
        ...findCallLimits(page, call).map(buildLimitView),
      ],
    };
  };
}
export type CallResult = ReturnType<ReturnType<typeof createCallEvaluator>>;

/** Builds the explanation of one cell of `result`. */
export function buildAnswerView(page: PagePolicy, result: CallResult, rowIndex: number, modeIndex: number) {
  const { agents, answers } = result.rows[rowIndex] as CallResult['rows'][number];
  const answer = answers[modeIndex] as (typeof answers)[number];
  return {
    ...answer,
    isUnavailable: answer.direct.verdict === 'unavailable',
    names: formatList(agents.map(({ name }) => name)),
    ...buildAgentCausesView(page, agents, answer.mode, result.tool),
  };
}
