import data from '../../rules/invocations.json' with { type: 'json' };
import { evaluateMainAgentAccess, isAllowed } from '../analysis/agents/witness.ts';
import { getInvocationMode } from '../analysis/invocations/risks.ts';
import { createSampleCalls } from '../analysis/rules/sample-calls.ts';
import type { Evaluation } from '../engine/decision.ts';
import type { Rule } from '../engine/rule.ts';
import { getLaunchSources } from '../resolve/launch.ts';
import { createCall, formatCall } from '../syntax/call.ts';
import { findFlag } from '../syntax/claude-flags.ts';
import { getToolKind } from '../syntax/tools.ts';
import { type Group, unique } from '../util/collections.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import { type ArgumentFault, type InvocationSession, isAddedByAction } from '../workspace/invocations/types.ts';
import { unmaskText } from '../workspace/invocations/values.ts';
import { isToolListFlag } from '../workspace/launch.ts';
import type { Check, MessageTemplate, OccurrenceOf } from './check.ts';
import { createExampleWorkflow } from './shared/example-workflow.ts';

interface Item {
  id: string;
}

interface Messages extends Record<ArgumentFault['code'], Item & { text: string }> {
  'not-a-limit': Item & { witness: Evaluation };
  'dropped-denies': Item & { rules: Rule[] };
  'held-back-allows': Item & { rules: Rule[] };
}

const RESTRICTING_FLAG = /--(?:disallowed|tools|setting|permission-mode|strict|bare|restricted)/;

/** A fault is medium if it loses a rule or a restriction. */
function isLosingRule({ code, value }: ArgumentFault): boolean {
  if (code === 'comment') return RESTRICTING_FLAG.test(value) || /--allowed/.test(value);
  return code === 'ignored-input' ? data.restrictingInputs.includes(value) : code.endsWith('-rule');
}

const checkFaults = ({ invocation: { id, faults } }: InvocationSession): OccurrenceOf<Messages>[] =>
  faults.map((fault) => {
    const text = unmaskText(fault.value);
    const severity = isLosingRule(fault) ? 'medium' : 'low';
    return { messageId: fault.code, subject: `${id} ${fault.code} ${text}`, severity, span: fault.span, id, text };
  });

/** Returns the allow rules that the author passes as flags. */
const listOwnAllowRules = ({ invocation, workspace }: InvocationSession): Rule[] =>
  workspace.settings
    .filter(isToolListFlag)
    .flatMap(({ rules }) => rules)
    .filter((rule) => rule.list === 'allow' && !isAddedByAction(invocation, rule));

/** A list is meant as a limit if it can add nothing: the mode allows everything, or it names only tools that read. */
function checkAllowList(session: InvocationSession): OccurrenceOf<Messages>[] {
  const { invocation, policy } = session;
  const rules = listOwnAllowRules(session);
  const mode = getInvocationMode(session);
  const isReadOnlyList = rules.every(({ tool }) => tool === 'LS' || ['read', 'search'].includes(getToolKind(tool)));
  if (!rules[0] || (mode !== 'bypassPermissions' && !isReadOnlyList)) return [];
  const witness = ['Bash', 'Write', 'WebFetch']
    .filter((tool) => !rules.some((rule) => rule.text === tool))
    .map((tool) => evaluateMainAgentAccess(policy, mode, [createCall(tool)]))
    .find(isAllowed);
  const { id } = invocation;
  const subject = `${id} --allowedTools`;
  return witness ? [{ messageId: 'not-a-limit', subject, severity: 'medium', span: rules[0].span, witness, id }] : [];
}

function checkSettingSources(session: InvocationSession): OccurrenceOf<Messages>[] {
  const { invocation, workspace, policy } = session;
  const flag = findFlag(workspace.launch.flags, '--setting-sources');
  // Dropping the project's settings is the remedy for an outsider's checkout.
  if (!flag || invocation.outsiderCheckout || getLaunchSources([flag]).includes('project')) return [];
  const kept = new Set(policy.rules.deny.map(({ text }) => text));
  const rules = session.projectRules.filter(({ list, text }) => list === 'deny' && !kept.has(text));
  if (rules.length === 0) return [];
  const { id } = invocation;
  const related = rules.map(({ span }) => span);
  const subject = `${id} --setting-sources`;
  return [{ messageId: 'dropped-denies', subject, severity: 'medium', span: flag.span, related, rules, id }];
}

/** The author relies on a project's allow rule if the prompt names its command, or if the run has no other allow rule. */
function checkHeldBackAllows(session: InvocationSession): OccurrenceOf<Messages>[] {
  const { invocation, policy } = session;
  const isUncertain = invocation.unknowns.some(({ code }) => code === 'value' || code === 'earlier-step');
  if (isUncertain || invocation.triggers[0]?.actors === 'local') return [];
  const mode = getInvocationMode(session);
  const isNamed = ({ commandPattern, specifier = '' }: Rule) => {
    const command = specifier.replace(/[ :]?\*.*/s, '');
    return commandPattern !== undefined && command.includes(' ') && invocation.prompt.includes(command);
  };
  const isDenied = (rule: Rule) =>
    createSampleCalls(policy, rule).some(
      (call) => evaluateMainAgentAccess(policy, mode, [call]).decision.verdict === 'deny',
    );
  const heldBack = policy.discardedRules.flatMap(({ rule, reasonCode }) => (reasonCode === 'untrusted' ? rule : []));
  const named = heldBack.filter(isNamed);
  const rules = (policy.rules.allow.length > 0 ? named : unique([...named, ...heldBack])).filter(isDenied);
  if (!rules[0]) return [];
  const { id, span } = invocation;
  const severity = isNamed(rules[0]) ? 'medium' : 'low';
  const related = rules.map((rule) => rule.span);
  return [{ messageId: 'held-back-allows', subject: `${id} project allow`, severity, span, related, rules, id }];
}

const formatRules = (rules: readonly Rule[]) =>
  `${formatCount(rules.length, 'rule')}: ${formatList(
    rules.map(({ text }) => formatInlineCode(text)),
    { maxCount: 3 },
  )}`;

/** `problem` is a clause, which the summary completes with the ids of the runs. */
function createTemplate<Fields extends Item>(
  problem: string,
  note: (item: Fields) => string,
  remediation: string,
): MessageTemplate<Fields> {
  const formatIds = (items: Group<Fields>) =>
    formatList(unique(items.map(({ id }) => formatInlineCode(id))), { maxCount: 3 });
  return { summary: (items) => `In ${formatIds(items)}, ${problem}.`, note, remediation: () => remediation };
}

const QUOTE_RULE = 'Quote each rule, as in `--allowedTools "Bash(git diff:*)"`.';

export const invocationFlagCheck: Check<Messages> = {
  meta: {
    id: 'invocation-flag',
    title: 'Flag or input that does not do what it says',
    severityRange: ['low', 'medium'],
    threat:
      'A run in CI reports no error when a rule is split at a space, a `#` discards the flags after it, or the action ' +
      'ignores an input. It runs with other permissions than its workflow shows.',
    remediation: 'Correct the flag or the input, and check the result with `--invocation ID`.',
    example: {
      bad: createExampleWorkflow(['claude_args: --disallowedTools Bash(git push:*)']),
      good: createExampleWorkflow(['claude_args: --disallowedTools "Bash(git push:*)"']),
    },
  },
  messages: {
    'not-a-limit': createTemplate(
      '`--allowedTools` limits nothing',
      ({ witness }) => `${formatInlineCode(formatCall(witness.call))} is not in the list, and runs all the same.`,
      'Use `--tools` or `--disallowedTools` to remove tools, and a mode other than bypassPermissions.',
    ),
    'split-rule': createTemplate(
      'an unquoted rule is split',
      ({ text }) =>
        `The rule that starts with ${formatInlineCode(text)} does not reach Claude Code whole, and matches nothing.`,
      QUOTE_RULE,
    ),
    'widened-rule': createTemplate(
      'an unquoted rule loses its parentheses',
      ({ text }) => `This version of the action passes ${formatInlineCode(text)} alone, which covers the whole tool.`,
      QUOTE_RULE,
    ),
    comment: createTemplate(
      'a `#` discards the flags after it',
      ({ text }) => `Claude Code never receives ${formatInlineCode(text)}.`,
      'Move the comment out of the arguments.',
    ),
    'dropped-word': createTemplate(
      'the action keeps only the first value of a flag',
      ({ text }) => `Claude Code never receives ${formatInlineCode(text)}.`,
      'Join the values with commas.',
    ),
    'empty-variable': createTemplate(
      'a variable in `claude_args` becomes empty',
      ({ text }) => `The action replaces ${formatInlineCode(text)} with nothing.`,
      `Write \`\${{ env.NAME }}\` for its value, or put the text in single quotes.`,
    ),
    'ignored-input': createTemplate(
      'the action ignores an input',
      ({ text }) => `This version of the action has no input ${formatInlineCode(text)}.`,
      'In v1, pass flags in `claude_args` and the prompt in `prompt`. The beta takes `allowed_tools` and `disallowed_tools`.',
    ),
    'needs-token': createTemplate(
      '`allowed_non_write_users` admits nobody',
      () => 'The action applies it only together with `github_token`.',
      'Remove the input, or pass `github_token` after limiting what the run can do.',
    ),
    'dropped-denies': createTemplate(
      "`--setting-sources` drops the project's deny rules",
      ({ rules }) => `The run loses ${formatRules(rules)}.`,
      'Add `project` to `--setting-sources`, or repeat the rules in `--disallowedTools`.',
    ),
    'held-back-allows': createTemplate(
      "the project's allow rules do not apply",
      ({ rules }) => `Nobody has trusted the checkout, so Claude Code holds back ${formatRules(rules)}.`,
      'Pass the rules that the run needs in `--allowedTools`.',
    ),
  },
  run: (context) =>
    (context.workspace.invocations ?? []).flatMap((session) => [
      ...checkFaults(session),
      ...checkAllowList(session),
      ...checkSettingSources(session),
      ...checkHeldBackAllows(session),
    ]),
};
