import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { decideInMode } from '../../engine/decide.ts';
import { type CommandPattern, matchesCommand } from '../../engine/matchers/shell/pattern.ts';
import { mayMatchRule } from '../../engine/matchers/shell/prefilter.ts';
import { getEffectiveMode } from '../../engine/modes.ts';
import type { Rule } from '../../engine/rule.ts';
import { type Call, createCall } from '../../syntax/call.ts';
import { getToolKind, parseMcpToolName } from '../../syntax/tools.ts';
import { defineQuery } from '../../util/cache.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { matchesWildcard } from '../../util/wildcard.ts';
import { createSampleCalls } from '../rules/sample-calls.ts';
import { getCommonCalls } from './catalog.ts';
import { belongsToHazard, findMatchingHazards, findProgramSignatures } from './classify.ts';
import { MCP_PROGRAM, normalizeProgramName } from './executed-commands.ts';
import { generalizeGlobalOption, getGeneratedCommands } from './generate.ts';
import { ANY_OPERANDS, type Signature } from './signature.ts';
import type { Hazard } from './types.ts';

const MAX_LEADING_WORDS = 4;
const MAX_WILDCARDS = 3;

const listLeadingWords = ({ literalPattern }: CommandPattern): string[] => literalPattern.split(' ', MAX_LEADING_WORDS);

/** Returns the words of `rule` that can name a program: the first, and those after a wrapper such as `npx`. */
export function listRulePrograms({ tool, commandPattern }: Rule): string[] {
  if (commandPattern)
    return listLeadingWords(commandPattern).map((word) => normalizeProgramName(word.replaceAll('*', '')));
  return getToolKind(tool) === 'mcp' ? [MCP_PROGRAM] : [];
}

/** Whether a pattern whose program is followed by `word` can continue with the subcommand of `signature`. */
const canReachSubcommand = ({ subcommands: [term] }: Signature, word = '*'): boolean =>
  !term ||
  term[0] === ANY_OPERANDS ||
  /^[-+]/.test(word) ||
  term.some((each) => matchesWildcard(each, word) || matchesWildcard(word, each));

/** Returns `pattern` with the arguments of each of `commands` in place of one `*`, less those that it has already. */
function completePattern({ kind, pieces, bareCommand }: CommandPattern, commands: readonly string[]): string[] {
  const [first = '', ...rest] = kind === 'prefix' ? [`${bareCommand} `, ''] : pieces;
  const presentWords = new Set(pieces.join(' ').split(' '));
  const listMissingWords = (command: string) =>
    command.split(' ').filter((word, index) => index > 0 && !presentWords.has(word));
  const fillWildcard = (wildcardIndex: number, text: string) =>
    rest.reduce(
      (line, piece, index) => line + (index === wildcardIndex ? ` ${text} ` : piece ? 'x' : '') + piece,
      first,
    );
  return unique(commands.map((command) => listMissingWords(command).join(' '))).flatMap((text) =>
    rest.slice(0, MAX_WILDCARDS).map((_, index) => fillWildcard(index, text).replace(/ +/g, ' ').trim()),
  );
}

/** Returns commands that `pattern` matches: the generated commands of `signature`, then its completions with them. */
function listCompletions(
  policy: CompiledPolicy,
  pattern: CommandPattern,
  signature: Signature,
  program: string,
): string[] {
  const namedSubcommands = listLeadingWords(pattern).filter((word) =>
    signature.subcommands.some((term) => term.includes(word)),
  );
  const generated = getGeneratedCommands(
    policy.parseCache,
    signature,
  )(program).filter((command) => namedSubcommands.every((word) => `${command} `.includes(` ${word} `)));
  const withoutGlobalOptions = generated.filter((command) => generalizeGlobalOption(command) === command);
  return [...generated, ...completePattern(pattern, withoutGlobalOptions)].filter((command) =>
    matchesCommand(pattern, command),
  );
}

const decideInDefaultMode = (policy: CompiledPolicy, call: Call) =>
  decideInMode(policy, getEffectiveMode(policy, UNRESTRICTED_AGENT, 'default'), call);

/** Whether `rule` matches `call`, and `call` runs without a prompt in default mode where its tool exists. */
function isPermittedBy(policy: CompiledPolicy, rule: Rule, call: Call): boolean {
  const { verdict, matchedRules } = decideInDefaultMode(policy, call);
  return verdict === 'allow' && matchedRules.includes(rule);
}

/** A text match is far cheaper than a decision, and rules out most completions in a guarded policy. */
const matchesBlockingPattern = ({ indexes }: CompiledPolicy, tool: string, command: string): boolean =>
  indexes.deny.matchCommand(tool, command).length > 0 || indexes.ask.matchCommand(tool, command).length > 0;

function findAllowedCompletions(policy: CompiledPolicy, hazards: readonly Hazard[], rule: Rule): Map<Hazard, Call> {
  const calls = new Map<Hazard, Call>();
  const { tool, commandPattern: pattern } = rule;
  if (!pattern || pattern.kind === 'exact') return calls;
  const words = listLeadingWords(pattern);
  listRulePrograms(rule).forEach((program, index) => {
    for (const { signature, hazard } of findProgramSignatures(policy, hazards, program)) {
      if (calls.has(hazard) || !canReachSubcommand(signature, words[index]?.endsWith('*') ? '*' : words[index + 1]))
        continue;
      for (const command of listCompletions(policy, pattern, signature, program)) {
        if (matchesBlockingPattern(policy, tool, command)) continue;
        const call = createCall(tool, command);
        if (!belongsToHazard(policy, hazard, call) || !isPermittedBy(policy, rule, call)) continue;
        calls.set(hazard, call);
        break;
      }
    }
  });
  return calls;
}

const groupListedCallsByRule = defineQuery((policy: CompiledPolicy, hazard: Hazard) =>
  groupBy(
    [...getCommonCalls(policy, hazard), ...hazard.variantCalls]
      .filter((call) => mayMatchRule(policy, 'allow', call))
      .flatMap((call) => decideInDefaultMode(policy, call).matchedRules.map((rule) => ({ rule, call }))),
    ({ rule }) => rule,
  ),
);

/** Returns the calls that `rule` names itself. The tools of a whole MCP server are unknown, so it names none. */
const getNamedCalls = defineQuery((policy: CompiledPolicy, rule: Rule): Call[] => {
  const mcpName = parseMcpToolName(rule.tool);
  if (!mcpName) return createSampleCalls(policy, rule).toReversed();
  return mcpName.tool ? [createCall(rule.tool.replaceAll('*', 'item'))] : [];
});

/**
 * Returns one call for each of `hazards` that `allowRule` auto-approves in default mode. `policy` must contain the
 * rule: for a skill's rule, pass the result of `activateSkill`. The listed calls of `hazards` are matched under
 * `widerPolicy`, which may have further allow rules, so that many policies can share that work.
 */
export function findPermittedHazardCalls(
  policy: CompiledPolicy,
  hazards: readonly Hazard[],
  allowRule: Rule,
  widerPolicy = policy,
): { hazard: Hazard; call: Call }[] {
  const calls = findAllowedCompletions(policy, hazards, allowRule);
  for (const call of getNamedCalls(policy, allowRule)) {
    for (const hazard of findMatchingHazards(policy, hazards, call)) {
      if (!calls.has(hazard) && isPermittedBy(policy, allowRule, call)) calls.set(hazard, call);
    }
  }
  return hazards.flatMap((hazard) => {
    const listed = groupListedCallsByRule(widerPolicy, hazard).get(allowRule);
    const call = listed?.find((each) => isPermittedBy(policy, allowRule, each.call))?.call ?? calls.get(hazard);
    return call ? { hazard, call } : [];
  });
}
