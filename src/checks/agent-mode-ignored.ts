import { evaluateCall } from '../analysis/agents/delegation.ts';
import type { Occurrence } from '../analysis/problem.ts';
import { UNRESTRICTED_AGENT } from '../engine/agent.ts';
import { decide } from '../engine/decide.ts';
import { getAgentMode, isModeAvailable, MODES, type Mode, parseMode } from '../engine/modes.ts';
import { isMorePermissive } from '../engine/verdict.ts';
import { createCall } from '../syntax/call.ts';
import type { Located } from '../syntax/span.ts';
import { lazy } from '../util/cache.ts';
import { findClosestName } from '../util/edit-distance.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { Check } from './check.ts';
import {
  type AgentCheckContext,
  type AgentOccurrence,
  checkCustomAgents,
  createAgentSummary,
  createExampleAgent,
  formatOccurrenceAgent,
} from './shared/custom-agents.ts';

const MODE_KEY = 'permissionMode';

const INAPPLICABLE_REASONS = {
  'main-agent': 'the `agent` setting makes it the main conversation, which takes `defaultMode`',
  'plugin-agent': "a plugin's agent cannot choose its mode",
  'bypass-mode-requested': 'a subagent cannot request it',
  'disabled-mode': 'the settings disable that mode',
};
type InapplicableCode = keyof typeof INAPPLICABLE_REASONS;

/** `rawText` is the mode as written or, for `unknown-key`, the key. */
interface Messages {
  overridden: { rawText: string };
  inapplicable: { rawText: string; reasonCode: InapplicableCode | 'unknown-key' | 'unknown-mode' };
  morePermissive: { rawText: string; startMode: Mode };
}
type ModeOccurrence = AgentOccurrence<Messages>;

/** Calls whose verdicts differ between modes. */
const getProbeCalls = lazy(() => [
  createCall('Write'),
  createCall('Edit'),
  createCall('Bash', 'rm -rf src'),
  createCall('Bash'),
  createCall('WebFetch'),
]);

/** Finds a call whose verdict for `agent`, launched from `startMode`, is more permissive than in `referenceMode`. */
function findMorePermissiveCall({ policy, agent }: AgentCheckContext, startMode: Mode, referenceMode: Mode) {
  const call = getProbeCalls().find((probe) =>
    isMorePermissive(
      decide(policy, agent, startMode, probe).verdict,
      decide(policy, UNRESTRICTED_AGENT, referenceMode, probe).verdict,
    ),
  );
  return call && evaluateCall(policy, agent, startMode, call);
}

/** Medium if the agent gets more than in `requestedMode`, except for acceptEdits under auto: both only avoid prompts. */
function assessSeverity(context: AgentCheckContext, requestedMode: Mode): Pick<Occurrence, 'severity' | 'witness'> {
  const startMode = context.policy.startMode.interactive;
  const witness = findMorePermissiveCall(context, startMode, requestedMode);
  return {
    severity: witness && !(requestedMode === 'acceptEdits' && startMode === 'auto') ? 'medium' : 'low',
    witness,
  };
}

function checkMisspelledModeKey(context: AgentCheckContext): ModeOccurrence[] {
  for (const [key, { value, span }] of context.file.fields) {
    const requestedMode = parseMode(value);
    if (!requestedMode || !(key === 'mode' || findClosestName(key, [MODE_KEY, 'defaultMode', 'permissions']))) continue;
    const item = { ...assessSeverity(context, requestedMode), span, rawText: key, fix: [{ span, text: MODE_KEY }] };
    return [{ ...item, messageId: 'inapplicable', reasonCode: 'unknown-key' }];
  }
  return [];
}

function reportUnknownMode(context: AgentCheckContext, { value, span }: Located<string>): ModeOccurrence {
  const intendedMode = parseMode(findClosestName(value, MODES));
  return {
    messageId: 'inapplicable',
    reasonCode: 'unknown-mode',
    ...(intendedMode ? assessSeverity(context, intendedMode) : { severity: 'medium' }),
    span,
    rawText: value,
    fix: intendedMode && intendedMode !== 'bypassPermissions' ? [{ span, text: intendedMode }] : undefined,
  };
}

function getInapplicableCode({ policy, agent }: AgentCheckContext, requestedMode: Mode): InapplicableCode | undefined {
  if (agent.origin === 'main') return 'main-agent';
  if (agent.origin === 'plugin') return 'plugin-agent';
  if (requestedMode === 'bypassPermissions') return 'bypass-mode-requested';
  return isModeAvailable(policy.settings, requestedMode) ? undefined : 'disabled-mode';
}

function checkAgent(context: AgentCheckContext): ModeOccurrence[] {
  const { policy, agent, file } = context;
  if (!file.permissionMode) return checkMisspelledModeKey(context);
  const requestedMode = parseMode(file.permissionMode.value);
  if (!requestedMode) return [reportUnknownMode(context, file.permissionMode)];

  const { interactive, headless } = policy.startMode;
  const item = { span: file.permissionMode.span, rawText: file.permissionMode.value };
  const reasonCode = getInapplicableCode(context, requestedMode);
  if (reasonCode) {
    if (requestedMode === interactive) return [];
    return [{ ...item, ...assessSeverity(context, requestedMode), messageId: 'inapplicable', reasonCode }];
  }
  if (getAgentMode(policy, agent, interactive) !== requestedMode) {
    return [{ ...item, ...assessSeverity(context, requestedMode), messageId: 'overridden' }];
  }
  for (const startMode of [interactive, headless]) {
    const witness = findMorePermissiveCall(context, startMode, startMode);
    const severity = startMode === interactive ? 'medium' : 'low';
    if (witness) return [{ ...item, messageId: 'morePermissive', severity, startMode, witness }];
  }
  return [];
}

const createExampleFiles = (defaultMode: Mode) => ({
  '.claude/settings.json': { permissions: { defaultMode } },
  ...createExampleAgent(
    'migrator',
    'Migrates the database, asking each time',
    'tools: Read, Bash',
    `${MODE_KEY}: default`,
  ),
});

export const agentModeIgnoredCheck: Check<Messages> = {
  meta: {
    id: 'agent-mode-ignored',
    title: 'Ignored or looser permissionMode',
    severityRange: ['low', 'medium'],
    threat:
      "An agent's `permissionMode` applies only while the conversation is in default or dontAsk mode. Under auto, where Claude Code starts unless told otherwise, an agent that is meant to ask each time does not. Where it does apply, it can be more permissive than the mode that a person chose.",
    remediation: 'Rely on `tools`, and on ask and deny rules, which apply in every mode. Or start in default mode.',
    example: { bad: createExampleFiles('acceptEdits'), good: createExampleFiles('default') },
    canFix: () => true,
  },
  messages: {
    overridden: {
      summary: createAgentSummary(
        'asks for a mode that the start mode overrides',
        'ask for a mode that the start mode overrides',
      ),
      note: (item, { policy }) =>
        `${formatOccurrenceAgent(item)} does not run in ${item.rawText} mode: Claude Code starts in ${policy.startMode.interactive} mode, which overrides it.`,
      remediation: (_items, { policy }) =>
        `Restrict the agent with \`tools\`, or set \`defaultMode\` to \`default\` in ${formatInlineCode(policy.startMode.span?.file.label ?? '.claude/settings.json')}.`,
    },
    inapplicable: {
      summary: createAgentSummary('asks for a mode that never applies', 'ask for a mode that never applies'),
      note(item) {
        const { reasonCode, rawText } = item;
        const name = formatOccurrenceAgent(item);
        if (reasonCode !== 'unknown-key' && reasonCode !== 'unknown-mode') {
          return `${name} does not run in ${rawText} mode: ${INAPPLICABLE_REASONS[reasonCode]}.`;
        }
        const cause = reasonCode === 'unknown-key' ? 'Agent files have no key' : 'There is no mode';
        return `${cause} ${formatInlineCode(rawText)}, so ${name} runs in the conversation's mode.`;
      },
      remediation: () => 'Remove the line, and restrict the agent with `tools` or with deny and ask rules.',
      advice({ reasonCode, rawText, fix }) {
        if (reasonCode === 'unknown-key')
          return `Rename ${formatInlineCode(rawText)} to ${formatInlineCode(MODE_KEY)}.`;
        if (reasonCode !== 'unknown-mode') return undefined;
        const modes = fix?.map(({ text }) => text) ?? MODES.filter((mode) => mode !== 'bypassPermissions');
        return `Write ${formatList(modes.map(formatInlineCode), { joiner: 'or' })}.`;
      },
    },
    morePermissive: {
      summary: createAgentSummary(
        'runs in a more permissive mode than the conversation',
        'run in a more permissive mode than the conversation',
      ),
      note: (item, { policy }) =>
        `${item.startMode === policy.startMode.interactive ? 'Claude Code' : '`claude -p`'} starts in ${item.startMode} mode, but ${formatOccurrenceAgent(item)} runs in ${item.rawText}, which permits more.`,
      remediation: () => 'Remove `permissionMode`, and allow in the settings just what the agent needs.',
    },
  },
  run: (context) => checkCustomAgents(context, checkAgent),
};
