import type { Agent } from './agent.ts';
import type { CompiledPolicy } from './compile.ts';
import type { EffectiveSettings } from './policy.ts';
import type { Verdict } from './verdict.ts';

export const MODES = ['default', 'acceptEdits', 'plan', 'auto', 'dontAsk', 'bypassPermissions'] as const;
export type Mode = (typeof MODES)[number];

/** How a mode behaves once the settings are applied. Equal values are the same object. */
export interface EffectiveMode {
  /** A small integer, unique to this value. */
  id: number;
  mode: Mode;
  /** True in auto mode, and in plan mode while `classifierInPlan` is on. */
  usesClassifier: boolean;
  acceptsEdits: boolean;
  /** The verdict of a call that a person must approve, such as one that an ask rule matches. */
  promptVerdict: Verdict;
  /** The verdict of a call that nothing approves. */
  defaultVerdict: Verdict;
}

const CLASSIFIER_BIT = 1;
const NO_PROMPTS_BIT = 2;
const VARIANT_COUNT = 4;

const EFFECTIVE_MODES = Array.from({ length: MODES.length * VARIANT_COUNT }, (_, id): EffectiveMode => {
  const mode = MODES[Math.floor(id / VARIANT_COUNT)] as Mode;
  const usesClassifier = (id & CLASSIFIER_BIT) !== 0;
  const promptVerdict = id & NO_PROMPTS_BIT ? 'deny' : 'ask';
  const defaultVerdict = mode === 'bypassPermissions' ? 'allow' : usesClassifier ? 'classifier' : promptVerdict;
  const acceptsEdits = mode === 'acceptEdits' || mode === 'auto';
  return { id, mode, usesClassifier, acceptsEdits, promptVerdict, defaultVerdict };
});

/** Returns the mode that a settings or frontmatter value names. */
export const parseMode = (name: unknown): Mode | undefined =>
  name === 'manual' ? 'default' : MODES.find((mode) => mode === name);

export const isModeAvailable = (settings: EffectiveSettings, mode: Mode): boolean =>
  mode === 'auto' ? settings.autoMode : mode !== 'bypassPermissions' || settings.bypassMode;

/** Returns the mode that a request for `mode` gets: if disabled, auto becomes default, and bypass the start mode. */
export function getAvailableMode({ settings, startMode }: CompiledPolicy, mode: Mode): Mode {
  if (isModeAvailable(settings, mode)) return mode;
  return mode === 'auto' ? 'default' : startMode.headless;
}

/** Returns the mode that an agent runs in while its parent is in `parentMode`. */
export function getAgentMode(policy: CompiledPolicy, { permissionMode }: Agent, parentMode: Mode): Mode {
  const parent = getAvailableMode(policy, parentMode);
  if (!permissionMode || !isModeAvailable(policy.settings, permissionMode)) return parent;
  const restrictsPlan = parent === 'plan' && permissionMode === 'dontAsk' && !policy.settings.classifierInPlan;
  return parent === 'default' || parent === 'dontAsk' || restrictsPlan ? permissionMode : parent;
}

/** Whether `agentMode` is plan through the agent's own `permissionMode`. Such a plan mode never uses the classifier. */
export const isOwnPlanMode = (policy: CompiledPolicy, agentMode: Mode, parentMode: Mode): boolean =>
  agentMode === 'plan' && getAvailableMode(policy, parentMode) !== 'plan';

/** Returns `mode` as it would be if a person could answer its prompts. */
export function getAttendedMode({ settings }: CompiledPolicy, mode: EffectiveMode): EffectiveMode {
  const hasPrompts = settings.isUnattended && mode.mode !== 'dontAsk' && !settings.denyInsteadOfPrompting;
  return hasPrompts ? (EFFECTIVE_MODES[mode.id & ~NO_PROMPTS_BIT] as EffectiveMode) : mode;
}

export function getEffectiveMode(policy: CompiledPolicy, agent: Agent, parentMode: Mode): EffectiveMode {
  const { classifierInPlan, denyInsteadOfPrompting, isUnattended } = policy.settings;
  const mode = getAgentMode(policy, agent, parentMode);
  const usesClassifier =
    mode === 'auto' || (mode === 'plan' && classifierInPlan && !isOwnPlanMode(policy, mode, parentMode));
  const variant =
    (usesClassifier ? CLASSIFIER_BIT : 0) |
    (mode === 'dontAsk' || denyInsteadOfPrompting || isUnattended ? NO_PROMPTS_BIT : 0);
  return EFFECTIVE_MODES[MODES.indexOf(mode) * VARIANT_COUNT + variant] as EffectiveMode;
}
