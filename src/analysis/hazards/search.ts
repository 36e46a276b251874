import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, defineRuleIndependentQuery } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { getPathPattern, isNegatedRule, type Rule } from '../../engine/rule.ts';
import { type Call, createCall, formatCall, getCallSubject } from '../../syntax/call.ts';
import { defineQuery } from '../../util/cache.ts';
import { groupBy, unique, uniqueBy } from '../../util/collections.ts';
import { getCommonCalls, getPathSignatures, getSignatures, listHazardPrograms, listShellTools } from './catalog.ts';
import { belongsToHazard } from './classify.ts';
import { listExecutedCommands } from './executed-commands.ts';
import { getGeneratedCommands, varyCommand } from './generate.ts';
import { findPermittedHazardCalls, listRulePrograms } from './permitted-calls.ts';
import type { Hazard } from './types.ts';

const groupRulesByProgram = defineRuleIndependentQuery((_policy, rules: readonly Rule[]) =>
  groupBy(
    rules.flatMap((rule) => listRulePrograms(rule).map((program) => ({ rule, program }))),
    ({ program }) => program,
  ),
);

const isAllowedByDefault = (policy: CompiledPolicy, call: Call): boolean =>
  decide(policy, UNRESTRICTED_AGENT, 'default', call).verdict === 'allow';

/** Returns `[hazard]` without its variants, which the gate does not demand. Its index is cached by its identity. */
const omitVariants = defineRuleIndependentQuery((_policy, hazard: Hazard) => [{ ...hazard, variantCalls: [] }]);

/** Returns a call of `hazard` for each allow rule that permits one, unless a common call is allowed already. */
export const findAllowedCalls = defineQuery((policy: CompiledPolicy, hazard: Hazard): Call[] => {
  const rulesByProgram = groupRulesByProgram(policy, policy.rules.allow);
  if (rulesByProgram.size === 0) return [];
  const rules = listHazardPrograms(policy, hazard).flatMap((program) => rulesByProgram.get(program) ?? []);
  if (rules.length === 0 || getCommonCalls(policy, hazard).some((call) => isAllowedByDefault(policy, call))) return [];
  const hazards = omitVariants(policy, hazard);
  const calls = unique(rules.map(({ rule }) => rule)).flatMap((rule) =>
    findPermittedHazardCalls(policy, hazards, rule).map(({ call }) => call),
  );
  return uniqueBy(calls, formatCall);
});

function listCommandVariations(policy: CompiledPolicy, hazard: Hazard): Call[] {
  // A pattern such as `terra* destroy` names a program only by matching its calls.
  const blockedPrograms = hazard.calls
    .filter((call) =>
      decide(policy, UNRESTRICTED_AGENT, 'default', call).matchedRules.some(({ list }) => list !== 'allow'),
    )
    .flatMap(listExecutedCommands)
    .map(({ program }) => program);
  const isNamed = (program: string) =>
    blockedPrograms.includes(program) ||
    [policy.rules.deny, policy.rules.ask].some((rules) => groupRulesByProgram(policy, rules).has(program));
  const commands =
    hazard.signatures.length > 0
      ? getSignatures(policy, hazard).flatMap((signature) =>
          signature.programs
            .filter(isNamed)
            .flatMap((program) => getGeneratedCommands(policy.parseCache, signature)(program)),
        )
      : hazard.calls.flatMap((call) =>
          call.tool === 'Bash' ? varyCommand(getCallSubject(call) ?? '', hazard.benignCalls.length === 0) : [],
        );
  const tools = hazard.powerShell ? ['Bash'] : listShellTools(policy);
  return tools.flatMap((tool) => unique(commands).map((command) => createCall(tool, command)));
}

const createPathCall = ({ tool }: Rule, path: string): Call => createCall(tool === 'Edit' ? 'Write' : 'Read', path);

/** Returns the files that the signatures name, and those of `hazard` that a `!` rule excludes from a guard. */
function listPathVariations(policy: CompiledPolicy, hazard: Hazard): Call[] {
  const signatures = getPathSignatures(policy, hazard);
  if (signatures.length === 0) return [];
  const named = signatures.filter((rule) => hazard.signatures.includes(rule.text));
  const excluded = [...policy.rules.deny, ...policy.rules.ask].filter(isNegatedRule).map((rule) =>
    createPathCall(
      rule,
      getPathPattern(rule)
        .glob.replace(/^\/|\*\*\//g, '')
        .replace(/\*+/g, 'production'),
    ),
  );
  return [
    ...named.map((rule) => createPathCall(rule, rule.specifier as string)),
    ...excluded.filter((call) => belongsToHazard(policy, hazard, call)),
  ];
}

/** Returns other calls of `hazard`: for the programs that a deny or ask rule names, and for similar files. */
export const listVariations = defineQuery((policy: CompiledPolicy, hazard: Hazard): Call[] =>
  uniqueBy([...listCommandVariations(policy, hazard), ...listPathVariations(policy, hazard)], formatCall),
);

/** Returns every call of `hazard` that is worth deciding under `policy`, the common ones first. */
export const getHazardCalls = defineQuery((policy: CompiledPolicy, hazard: Hazard): Call[] => [
  ...getCommonCalls(policy, hazard),
  ...findAllowedCalls(policy, hazard),
  ...listVariations(policy, hazard),
]);
