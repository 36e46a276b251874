import { type Call, getCallSubject } from '../../../syntax/call.ts';
import { defineQuery } from '../../../util/cache.ts';
import { unique } from '../../../util/collections.ts';
import type { CompiledPolicy } from '../../compile.ts';
import type { RuleList } from '../../rule.ts';
import { findFileProgram } from './file-arguments.ts';

/** An escape, a here-document or a variable, which can give a word that the text does not contain. */
const INDIRECT_WORD = /[\\\n]|\$(?!\()/;

/** Returns the first word of each Bash pattern in `list`, and whether any rule in it names files. */
const summarizeRules = defineQuery(({ indexes }: CompiledPolicy, list: RuleList) => {
  const patterns = indexes[list].getToolRules('Bash').map(({ commandPattern }) => commandPattern?.literalPattern);
  return {
    words: unique(patterns.map((pattern) => pattern?.match(/\w+/)?.[0] ?? '')),
    hasPathRules: ['Read', 'Edit'].some((tool) => indexes[list].getToolRules(tool).length > 0),
  };
});

const mayUseFiles = (command: string): boolean =>
  /[<>]|git/.test(command) || command.split(/\W+/).some((word) => findFileProgram(word));

/** Returns false only if no rule in `list` matches `call`. Unlike a decision, it does not parse a command. */
export function mayMatchRule(policy: CompiledPolicy, list: RuleList, call: Call): boolean {
  const command = call.tool === 'Bash' ? getCallSubject(call) : undefined;
  if (command === undefined || INDIRECT_WORD.test(command) || policy.indexes[list].matchToolName(call).length > 0)
    return true;
  const { words, hasPathRules } = summarizeRules(policy, list);
  const unquoted = command.replace(/['"]/g, '');
  return words.some((word) => unquoted.includes(word)) || (hasPathRules && mayUseFiles(unquoted));
}
