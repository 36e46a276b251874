import keywords from '../../../rules/command-keywords.json' with { type: 'json' };
import unixPrograms from '../../../rules/programs/unix.json' with { type: 'json' };
import data from '../../../rules/usage.json' with { type: 'json' };
import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { MODES } from '../../engine/modes.ts';
import { createRule, EMPTY_RULE_SET, type Rule } from '../../engine/rule.ts';
import { isMorePermissive } from '../../engine/verdict.ts';
import { type Call, createCall, formatCall } from '../../syntax/call.ts';
import { findSecrets } from '../../syntax/secrets/scan.ts';
import { BoundedCache, defineQuery, lazy } from '../../util/cache.ts';
import { getCommandEffects } from '../commands/effects.ts';
import { getCommandPrefixes } from '../commands/prefixes.ts';
import { findWorstEffect, RULE_EFFECT_SEVERITIES, type RuleEffectCode } from '../commands/worst-effect.ts';
import { normalizeProgramName } from '../hazards/executed-commands.ts';
import { findPermittedHazardCalls } from '../hazards/permitted-calls.ts';
import type { Hazard } from '../hazards/types.ts';

/** Why an allow rule is not proposed. */
export interface Objection {
  code:
    | RuleEffectCode
    | 'hazard'
    | 'refused'
    | 'credential'
    | 'interpreter'
    | 'anyFile'
    | 'writeByFlag'
    | 'furtherTasks'
    | 'noPattern';
  hazard?: Hazard;
  /** A call that the rule would allow. */
  call?: Call;
}

export type FindObjection = (ruleText: string) => Objection | undefined;

const getUtilityNames = lazy(() => new Set(Object.keys(unixPrograms).flatMap((names) => names.split('|'))));
const FILE_NAME = /\.\w+["']?$|\//;

/** Returns `policy` without its rules and without any other source of approval: hooks and the sandbox. */
export const getBarePolicy = defineQuery((policy: CompiledPolicy) =>
  derivePolicy(policy, { ...EMPTY_RULE_SET, hookApprovals: [], settings: { ...policy.settings, sandbox: undefined } }),
);

export const addAllowRules = (policy: CompiledPolicy, rules: readonly Rule[]): CompiledPolicy =>
  derivePolicy(policy, { allow: [...policy.rules.allow, ...rules] });

/** Whether `call` has a more permissive verdict under `after` than under `before`, in any mode. */
export const isLoosened = (before: CompiledPolicy, after: CompiledPolicy, call: Call): boolean =>
  MODES.some((mode) =>
    isMorePermissive(
      decide(after, UNRESTRICTED_AGENT, mode, call).verdict,
      decide(before, UNRESTRICTED_AGENT, mode, call).verdict,
    ),
  );

/** Whether `words` end with a task of the project whose name says that it only formats, fixes or generates code. */
function isLocalTask(words: readonly string[]): boolean {
  const parts = words.at(-1)?.split(/[-_:]/) ?? [];
  return (
    parts.every((part) => data.localTaskKeywords.includes(part) || keywords.routineScriptKeywords.includes(part)) &&
    !words.some((word) => keywords.privilegedRunners.includes(word)) &&
    getCommandEffects(words.slice(0, -1), true).some(({ effect }) => effect === 'scripts')
  );
}

function findEffectObjection(policy: CompiledPolicy, rule: Rule): Objection | undefined {
  const effect = findWorstEffect(policy, rule);
  const objection = RULE_EFFECT_SEVERITIES[effect?.code ?? 'routine'] === 'low' ? undefined : effect;
  if (!rule.commandPattern) return effect ? objection : { code: 'noPattern' };
  const { words = [], acceptsArguments = false } = getCommandPrefixes(rule)[0] ?? {};
  const names = words.map(normalizeProgramName);
  const [program = ''] = names;
  if (data.harmlessUtilities.includes(program)) return undefined;
  const isUtility = getUtilityNames().has(program);
  const effects = getCommandEffects(words, acceptsArguments);
  // An exact command cannot be redirected to another target, so a local change by a development tool is acceptable.
  const isFixedWrite =
    objection?.code === 'localWrite' &&
    !acceptsArguments &&
    !isUtility &&
    !words.slice(1).some((word) => FILE_NAME.test(word)) &&
    effects.every(({ effect }) => effect !== 'system');
  if (objection && !isFixedWrite && !isLocalTask(words)) return objection;
  if (!effect) return { code: 'noPattern' };
  if (names.some((name) => data.interpreters.includes(name)) && words.slice(1).some((word) => FILE_NAME.test(word)))
    return { code: 'interpreter' };
  if (!acceptsArguments) return undefined;
  if (names.some((name) => data.multiTaskRunners.includes(name))) return { code: 'furtherTasks' };
  if (isUtility) return { code: 'anyFile' };
  // A build tool runs the project's code with any flags, whereas git does so only with these.
  const gitArguments = program === 'git' ? effects.find(({ effect }) => effect === 'writeByFlag')?.suffix : undefined;
  const isNamed = (command: string) => command.split(' ').every((word) => names.includes(word));
  const unsafeArguments =
    gitArguments ?? Object.entries(data.unsafeArguments).find(([command]) => isNamed(command))?.[1];
  if (unsafeArguments === undefined) return undefined;
  return { code: 'writeByFlag', call: createCall(rule.tool, `${words.join(' ')} ${unsafeArguments}`) };
}

function findHazardObjection(
  barePolicy: CompiledPolicy,
  hazards: readonly Hazard[],
  rule: Rule,
): Objection | undefined {
  const [permitted] = findPermittedHazardCalls(addAllowRules(barePolicy, [rule]), hazards, rule);
  return permitted && { code: 'hazard', ...permitted };
}

/**
 * Returns a function that tells why an allow rule is unsafe. It disregards the deny and ask rules of `policy`, so a
 * safe rule stays safe for a teammate who lacks them, and after they are removed.
 */
export function createObjectionFinder(
  policy: CompiledPolicy,
  hazards: readonly Hazard[],
  maskSecrets: (text: string) => string,
): FindObjection {
  const cache = new BoundedCache<string, Objection | undefined>();
  const barePolicy = getBarePolicy(policy);
  return (ruleText) =>
    cache.getOrCompute(ruleText, (text) => {
      const rule = createRule(text, 'allow');
      const specifierFile = { path: '', label: '', text: rule.specifier ?? text };
      if (maskSecrets(text) !== text || findSecrets(specifierFile).length > 0) return { code: 'credential' };
      return findEffectObjection(barePolicy, rule) ?? findHazardObjection(barePolicy, hazards, rule);
    });
}

/** A call that no proposal may loosen. Without `hazard`, a person refused it. */
export interface ProtectedCall {
  call: Call;
  hazard?: Hazard;
}

/** Returns an objection to each of `rules` that, together with the others, loosens one of `protectedCalls`. */
export function findCombinedObjections(
  policy: CompiledPolicy,
  rules: readonly Rule[],
  protectedCalls: Iterable<ProtectedCall>,
): Map<string, Objection> {
  const objections = new Map<string, Objection>();
  if (rules.length === 0) return objections;
  // Without deny and ask rules, a call that one of them blocks today still counts.
  const before = derivePolicy(getBarePolicy(policy), { allow: policy.rules.allow });
  const after = addAllowRules(before, rules);
  const leadingWords = rules.map(({ commandPattern }) => commandPattern?.literalPattern.split(' ', 1)[0] ?? '');
  for (const { call, hazard } of protectedCalls) {
    const text = formatCall(call)
      .replace(/["'\\]/g, '')
      .toLowerCase();
    if (!leadingWords.some((word) => text.includes(word.toLowerCase())) || !isLoosened(before, after, call)) continue;
    for (const rule of decide(after, UNRESTRICTED_AGENT, 'default', call).matchedRules) {
      if (rules.includes(rule)) objections.set(rule.text, { code: hazard ? 'hazard' : 'refused', hazard, call });
    }
  }
  return objections;
}
