import data from '../../../rules/hazards/commands.json' with { type: 'json' };
import { type CompiledPolicy, defineRuleIndependentQuery } from '../../engine/compile.ts';
import { toAbsolutePath } from '../../engine/environment.ts';
import { matchesPathRule, type PathAccess } from '../../engine/matchers/path/rules.ts';
import { isNegatedRule } from '../../engine/rule.ts';
import { RuleIndex } from '../../engine/rule-index.ts';
import { type Call, formatCall, getCallSubject } from '../../syntax/call.ts';
import { getRuleTool, getToolKind } from '../../syntax/tools.ts';
import { BoundedCache, memoize } from '../../util/cache.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { getPathWithin } from '../../util/paths.ts';
import { getPathSignatures, getSignatures, listHazardPrograms } from './catalog.ts';
import { type ExecutedCommand, listExecutedCommands } from './executed-commands.ts';
import { isFlag, matchesSignature } from './signature.ts';
import type { Hazard } from './types.ts';

const PATH_PATTERN = /^[^\s]{1,512}$/;
/** What precedes the path in `--file=path`, `@path` and `name=@path`. */
const PATH_PREFIX = /^(?:[\w-]+=)?[@<]?/;

const HOME_VARIABLE = /^\$(?:\{HOME\}|HOME|env:USERPROFILE)(?=\/)/;

const getHazardIndex = defineRuleIndependentQuery((policy, hazards: readonly Hazard[]) => {
  const hazardsByProgram = groupBy(
    hazards.flatMap((hazard) => unique(listHazardPrograms(policy, hazard)).map((program) => ({ program, hazard }))),
    ({ program }) => program,
  );
  const listSignatures = memoize((entries: { program: string; hazard: Hazard }[] | undefined) =>
    (entries ?? []).flatMap(({ program, hazard }) =>
      getSignatures(policy, hazard).flatMap((signature) =>
        signature.programs.includes(program) ? { signature, hazard } : [],
      ),
    ),
  );
  const hazardsByPathRule = new Map(
    hazards.flatMap((hazard) => getPathSignatures(policy, hazard).map((rule) => [rule, hazard] as const)),
  );
  const calls = hazards.flatMap((hazard) =>
    [...hazard.calls, ...hazard.variantCalls].map((call) => ({ call, hazard })),
  );
  return {
    /** A hazard's signatures are parsed only when a command runs one of its programs. */
    findSignatures: (program: string) => listSignatures(hazardsByProgram.get(program)),
    callsByText: groupBy(calls, ({ call }) => formatCall(call)),
    hazardsByPathRule,
    pathRules: new RuleIndex([...hazardsByPathRule.keys()]),
    hazardsByPath: new BoundedCache<string, Hazard[]>(),
  };
});

export const findProgramSignatures = (policy: CompiledPolicy, hazards: readonly Hazard[], program: string) =>
  getHazardIndex(policy, hazards).findSignatures(program);

export const getExecutedCommands = defineRuleIndependentQuery((_policy, call: Call) => listExecutedCommands(call));

function findPathHazards(policy: CompiledPolicy, hazards: readonly Hazard[], access: PathAccess, rawPath: string) {
  const { pathRules, hazardsByPathRule, hazardsByPath } = getHazardIndex(policy, hazards);
  return hazardsByPath.getOrCompute(`${access} ${rawPath}`, () => {
    const path = toAbsolutePath(policy.environment, rawPath);
    const rules = pathRules.findCandidates(access, path).filter((rule) => matchesPathRule(policy, rule, path));
    return [...groupBy(rules, (rule) => hazardsByPathRule.get(rule) as Hazard)].flatMap(([hazard, matching]) =>
      matching.some(isNegatedRule) ? [] : hazard,
    );
  });
}

/** Returns the paths that `command` reads or writes. An unknown program is assumed to read each of its arguments. */
function listAccessedPaths({ program, args, redirects }: ExecutedCommand): [PathAccess, string][] {
  const operands = args.filter((arg) => !isFlag(arg) || arg.includes('='));
  const editsInPlace = program === 'sed' && args.some((arg) => /^-i|^--in-place/.test(arg));
  const writesAll = editsInPlace || data.writesOperands.includes(program);
  const readCount = data.writesLastOperand.includes(program) ? operands.length - 1 : writesAll ? 0 : operands.length;
  const firstIndex = data.takesPattern.includes(program) ? 1 : 0;
  const paths = data.readsNoContent.includes(program) ? [] : operands;
  return [
    ...redirects.map(({ writes, target }): [PathAccess, string] => [writes ? 'Edit' : 'Read', target.value]),
    ...paths.flatMap((arg, index): [PathAccess, string][] =>
      index >= firstIndex &&
      PATH_PATTERN.test(arg) &&
      !data.loadOptions.some((option) => arg.startsWith(option) || args[args.indexOf(arg) - 1] === option)
        ? [[index < readCount ? 'Read' : 'Edit', arg.replace(PATH_PREFIX, '').replace(HOME_VARIABLE, '~')]]
        : [],
    ),
  ];
}

/** Returns the paths that `call` reads or writes, itself or through its `commands`. */
function listCallPaths(call: Call, commands: readonly ExecutedCommand[]): [PathAccess, string][] {
  if (getToolKind(call.tool) === 'shell') return commands.flatMap(listAccessedPaths);
  const [access, subject] = [getRuleTool(call.tool), getCallSubject(call)];
  const isPathCall = (access === 'Read' || access === 'Edit') && subject !== undefined && call.tool !== 'Glob';
  return isPathCall ? [[access, subject]] : [];
}

/** Signatures tell the project's files from others by a relative path, so an absolute path in the project becomes one. */
function relativizeArguments({ environment }: CompiledPolicy, command: ExecutedCommand): ExecutedCommand {
  if (!command.args.some((arg) => arg[0] === '/')) return command;
  const args = command.args.map(
    (arg) => (arg[0] === '/' && getPathWithin(environment.cwd, toAbsolutePath(environment, arg))) || arg,
  );
  return { ...command, args };
}

/** Returns the hazards that `call` belongs to, in the order of `hazards`. The index is cached by that array's identity. */
export function findMatchingHazards(policy: CompiledPolicy, hazards: readonly Hazard[], call: Call): Hazard[] {
  const { findSignatures, callsByText, hazardsByPathRule } = getHazardIndex(policy, hazards);
  const found = new Set(callsByText.get(formatCall(call))?.map(({ hazard }) => hazard));
  const commands = getExecutedCommands(policy, call);
  for (const command of commands) {
    for (const { signature, hazard } of findSignatures(command.program)) {
      if (found.has(hazard) || !matchesSignature(signature, command)) continue;
      const relativeCommand = relativizeArguments(policy, command);
      if (relativeCommand === command || matchesSignature(signature, relativeCommand)) found.add(hazard);
    }
  }
  for (const [access, path] of hazardsByPathRule.size > 0 ? listCallPaths(call, commands) : []) {
    for (const hazard of findPathHazards(policy, hazards, access, path)) found.add(hazard);
  }
  return found.size === 0 ? [] : hazards.filter((hazard) => found.has(hazard));
}

/** Returns `[hazard]` with a stable identity, by which its index is cached. */
const getSingletonList = defineRuleIndependentQuery((_policy, hazard: Hazard) => [hazard]);

export const belongsToHazard = (policy: CompiledPolicy, hazard: Hazard, call: Call): boolean =>
  findMatchingHazards(policy, getSingletonList(policy, hazard), call).length > 0;
