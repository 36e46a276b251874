import data from '../../../rules/uploads.json' with { type: 'json' };
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Rule } from '../../engine/rule.ts';
import { type Call, createCall } from '../../syntax/call.ts';
import { getOwnValue, uniqueBy } from '../../util/collections.ts';
import { getPermittedEffectsByRule, isAllowedByRule } from './permitted-effects.ts';
import type { CommandPrefix } from './prefixes.ts';

/** A call in which one program reads a secret file and sends it to another host. */
export interface Upload {
  /** The allow rule that permits `call`. */
  rule: Rule;
  call: Call;
  /** The ask rules that block `call`. */
  askRules: string[];
}

/** For each program, the arguments of an upload, and the ask rules that block it. */
const UPLOADS: Record<string, Record<string, string[]>> = data;

/** Returns the arguments that `prefix` lacks for an upload, or undefined if it names another subcommand. */
function getMissingArguments({ words }: CommandPrefix, argumentText: string): string | undefined {
  const args = argumentText.split(' ');
  const subcommandLength = args.findIndex((arg) => !/^[a-z\d]+$/.test(arg));
  const subcommand = words.slice(1, subcommandLength + 1);
  return subcommand.every((word, index) => word === args[index]) ? args.slice(subcommand.length).join(' ') : undefined;
}

function listPrefixUploads(rule: Rule, prefix: CommandPrefix): Upload[] {
  const uploads = (prefix.acceptsArguments && getOwnValue(UPLOADS, prefix.words[0] ?? '')) || {};
  return Object.entries(uploads).flatMap(([argumentText, askRules]) => {
    const suffix = getMissingArguments(prefix, argumentText);
    const command = suffix && prefix.completeCommand(suffix);
    return command ? { rule, call: createCall('Bash', command), askRules } : [];
  });
}

const listAllUploads = (rule: Rule): Upload[] =>
  Object.entries(UPLOADS).flatMap(([program, uploads]) =>
    Object.entries(uploads).map(([argumentText, askRules]) => ({
      rule,
      call: createCall('Bash', `${program} ${argumentText}`),
      askRules,
    })),
  );

/** Returns the uploads of a secret file that allow rules permit. A `Read` rule does not apply to these programs. */
export const findAllowedUploads = (policy: CompiledPolicy): Upload[] =>
  [
    ...policy.indexes.allow.getToolLevelRules('Bash').flatMap(listAllUploads),
    ...getPermittedEffectsByRule(policy).flatMap(({ rule, effects }) =>
      uniqueBy(effects, ({ prefix }) => prefix).flatMap(({ prefix }) => listPrefixUploads(rule, prefix)),
    ),
  ].filter(({ rule, call }) => isAllowedByRule(policy, rule, call));
