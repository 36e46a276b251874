import configuration from '../../../rules/hazards/configuration.json' with { type: 'json' };
import git from '../../../rules/hazards/git.json' with { type: 'json' };
import infrastructure from '../../../rules/hazards/infrastructure.json' with { type: 'json' };
import machine from '../../../rules/hazards/machine.json' with { type: 'json' };
import releases from '../../../rules/hazards/releases.json' with { type: 'json' };
import secrets from '../../../rules/hazards/secrets.json' with { type: 'json' };
import type { Config, HazardData } from '../../config/types.ts';
import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, defineRuleIndependentQuery, type ParseCache } from '../../engine/compile.ts';
import { createRule, getPathPattern, type Rule } from '../../engine/rule.ts';
import { hasTool } from '../../engine/tool-sets.ts';
import { type Call, createCall, formatCall, getCallSubject, parseCall } from '../../syntax/call.ts';
import { formatRule } from '../../syntax/rule.ts';
import { defineQuery, lazy } from '../../util/cache.ts';
import { unique } from '../../util/collections.ts';
import { stripQuotedStrings } from '../rules/specifiers/command.ts';
import { draftRuleTexts } from '../suggest/draft-rules.ts';
import { listExecutedCommands } from './executed-commands.ts';
import { generalizeCommand, isFlag, parseCommandSignature, type Signature } from './signature.ts';
import type { Hazard } from './types.ts';

const parseCalls = (texts: readonly string[] = []) => texts.map((text) => parseCall(text));

type CatalogEntry = HazardData & Partial<Pick<Hazard, 'signatures' | 'broadRules' | 'powerShell'>>;

const createHazard = (data: CatalogEntry): Hazard => ({
  id: data.id,
  title: data.title ?? data.id.replaceAll('-', ' '),
  group: data.group ?? 'Team',
  severity: data.severity ?? 'high',
  required: data.required ?? 'ask',
  threat: data.threat ?? "The team's policy names it as a hazard.",
  calls: parseCalls(data.spellings),
  signatures: data.signatures ?? [],
  variantCalls: parseCalls(data.variants),
  rules: { deny: data.rules?.deny ?? [], ask: data.rules?.ask ?? [] },
  broadRules: data.broadRules,
  powerShell: data.powerShell,
  benignCalls: parseCalls(data.neighbours),
  bypassCalls: parseCalls(data.escapes),
});

export const getBuiltInHazards = lazy((): Hazard[] =>
  ([git, machine, secrets, releases, infrastructure, configuration].flat() as CatalogEntry[]).map(createHazard),
);

/** Returns the built-in and the team's hazards with `config.require` applied. A team's hazard replaces one of its id. */
export function getConfiguredHazards(config: Config): Hazard[] {
  const hazards = [...getBuiltInHazards(), ...config.hazards.map(createHazard)];
  return [...new Map(hazards.map((hazard) => [hazard.id, hazard])).values()].map((hazard) => {
    const required = config.require.get(hazard.id);
    return required ? { ...hazard, required } : hazard;
  });
}

export const isBuiltInHazard = (hazard: Hazard): boolean =>
  getBuiltInHazards().some(({ calls }) => calls === hazard.calls);

export const isHazardRequired = (hazard: Hazard): boolean => hazard.required !== 'off';

export const listShellTools = (policy: CompiledPolicy): string[] =>
  hasTool(policy, UNRESTRICTED_AGENT, 'PowerShell') ? ['Bash', 'PowerShell'] : ['Bash'];

/** Returns `hazard.calls`, and its PowerShell calls where that tool exists. No `Bash(…)` rule applies to those. */
export const getCommonCalls = defineQuery((policy: CompiledPolicy, { calls, powerShell }: Hazard): readonly Call[] => {
  if (!listShellTools(policy).includes('PowerShell')) return calls;
  const commands =
    powerShell?.spellings ?? calls.flatMap((call) => (call.tool === 'Bash' && getCallSubject(call)) || []);
  return [...calls, ...commands.map((command) => createCall('PowerShell', command))];
});

/** Returns `hazard.rules` parsed, deny rules first, and its PowerShell rules where that tool exists. */
export const getRecommendedRules = defineQuery((policy: CompiledPolicy, hazard: Hazard): Rule[] => {
  const texts = hazard.required === 'deny' && hazard.broadRules ? { deny: hazard.broadRules, ask: [] } : hazard.rules;
  const rules = (['deny', 'ask'] as const).flatMap((list) => texts[list].map((text) => createRule(text, list)));
  if (!listShellTools(policy).includes('PowerShell')) return rules;
  const powerShellRules =
    hazard.powerShell?.ask.map((pattern) => createRule(formatRule('PowerShell', pattern), 'ask')) ??
    rules.flatMap(({ tool, text, list }) =>
      tool === 'Bash' ? createRule(text.replace(tool, 'PowerShell'), list) : [],
    );
  return [...rules, ...powerShellRules];
});

const isPathSignature = (text: string): boolean => /^!?(?:Read|Edit)\(/.test(text);
const listFlags = (calls: readonly Call[]): string[] =>
  calls.flatMap(listExecutedCommands).flatMap(({ args }) => args.filter(isFlag));

/** Generalizes a team's calls. One that runs several commands is skipped, since none of them alone need be dangerous. */
function generalizeCalls({ calls, variantCalls, benignCalls }: Hazard): Signature[] {
  const commands = [...calls, ...variantCalls]
    .filter((call) => call.tool === 'Bash' && !/[|;&<>]/.test(stripQuotedStrings(formatCall(call))))
    .flatMap((call) => listExecutedCommands(call).slice(0, 1));
  if (commands.length === 0) return [];
  const dangerousFlags = new Set(listFlags([...calls, ...variantCalls]));
  const exclusions = listFlags(benignCalls).filter((flag) => !dangerousFlags.has(flag));
  return commands.map((command) => generalizeCommand(command, exclusions));
}

const parseCommandSignatures = defineQuery((_cache: ParseCache, texts: readonly string[]) =>
  texts.filter((text) => !isPathSignature(text)).map(parseCommandSignature),
);

export const getSignatures = defineRuleIndependentQuery(({ parseCache }, hazard: Hazard): Signature[] =>
  hazard.signatures.length > 0 ? parseCommandSignatures(parseCache, hazard.signatures) : generalizeCalls(hazard),
);

/** Returns the programs of the signatures without parsing the rest of them, which most audits never need. */
export const listHazardPrograms = (policy: CompiledPolicy, hazard: Hazard): string[] =>
  hazard.signatures.length > 0
    ? unique(hazard.signatures.flatMap((text) => text.replace(/ .*/, '').split('|')))
    : getSignatures(policy, hazard).flatMap(({ programs }) => programs);

/** `!Read(x)` excludes `x`. Unlike the negation in a rule, it also applies to a pattern under `~`. */
function parsePathSignature(text: string): Rule {
  const rule = createRule(text.replace(/^!/, ''), 'deny');
  return text.startsWith('!') ? { ...rule, pathPattern: { ...getPathPattern(rule), isNegated: true } } : rule;
}

/** Returns the `Read` and `Edit` patterns of the files that belong to `hazard`. */
export const getPathSignatures = defineRuleIndependentQuery((policy, hazard: Hazard): Rule[] => {
  const { signatures, rules, calls } = hazard;
  const drafts = signatures.length > 0 ? [] : calls.flatMap((call) => draftRuleTexts(policy.environment, call, 'deny'));
  return [...rules.deny, ...rules.ask, ...signatures, ...drafts].filter(isPathSignature).map(parsePathSignature);
});
