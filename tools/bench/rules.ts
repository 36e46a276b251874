import type { RuleList } from '../../src/engine/rule.ts';
import type { Call } from '../../src/syntax/call.ts';
import type { Random } from './random.ts';
import words from './vocabulary.json' with { type: 'json' };

type RandomGenerator<Value> = (random: Random) => Value;

const COMMANDS = Object.entries(words.commands).flatMap(([program, argumentLists]) =>
  argumentLists.map((rest) => `${program} ${rest}`.trim()),
);

export const generateName: RandomGenerator<string> = (random) =>
  `${random.pick(words.nouns)}-${random.pick(words.nouns)}`;
const generateDirectory: RandomGenerator<string> = (random) =>
  `${random.pick(words.directories)}/${generateName(random)}`;
const generateFilePath: RandomGenerator<string> = (random) =>
  `${generateDirectory(random)}.${random.pick(words.extensions)}`;
const generateHostname: RandomGenerator<string> = (random) => `${generateName(random)}.example.com`;
const generateMcpToolName: RandomGenerator<string> = (random) =>
  `mcp__${random.pick(words.servers)}__${random.pick(words.verbs)}_${generateName(random).replace('-', '_')}`;

/** A long list exhausts the common prefixes, so it consists mostly of project-specific ones, as real lists do. */
const generatePrefix: RandomGenerator<string> = (random) =>
  random.pickWeighted([
    [70, random.pick(COMMANDS)],
    [12, `${random.pick(COMMANDS)} ${generateDirectory(random)}`],
    [10, `npm run ${random.pick(words.verbs)}:${generateName(random)}`],
    [8, `./scripts/${generateName(random)}.sh`],
  ]);

export function generateCommand(random: Random): string {
  const simple = `${random.pick(COMMANDS)} ${generateFilePath(random)}`;
  return random.pickWeighted([
    [50, simple],
    [25, `${simple} ${random.pick(words.flags)}`],
    [10, `cd ${generateDirectory(random)} && ${simple}`],
    [10, `${simple} | head -${random.nextInteger(50) + 1}`],
    [5, `git commit -m "Update ${generateName(random)}"`],
  ]);
}

export const generateExactRule: RandomGenerator<string> = (random) => `Bash(${generateCommand(random)})`;

export const generateInnerWildcardRule: RandomGenerator<string> = (random) =>
  `Bash(${random.pick(COMMANDS)} * ${generateName(random)}${random.pick(['', '*', ' *'])})`;

/** Generates the mistakes that `fix` repairs. */
export const generateDeadRule: RandomGenerator<string> = (random) =>
  random.pickWeighted([
    [40, `Write(${generateDirectory(random)}/**)`],
    [30, `bash(${generateCommand(random)})`],
    [30, `WebFetch(https://${generateHostname(random)})`],
  ]);

export function generatePathRule(random: Random): string {
  const pattern = random.pickWeighted([
    [35, `${generateDirectory(random)}/**`],
    [25, `./${generateFilePath(random)}`],
    [15, `/${generateDirectory(random)}/**/*.${random.pick(words.extensions)}`],
    [15, `**/${generateName(random)}*`],
    [10, `~/${generateDirectory(random)}/**`],
  ]);
  return `${random.pick(['Read', 'Edit'])}(${pattern})`;
}

/** Generates every kind of rule, in about the proportions of public projects. */
export const generateRule: RandomGenerator<string> = (random) =>
  random.pickWeighted<RandomGenerator<string>>([
    [42, () => `Bash(${generatePrefix(random)}:*)`],
    [14, () => `Bash(${generatePrefix(random)} *)`],
    [12, generateExactRule],
    [6, () => `Bash(${random.pick(COMMANDS)} * ${generateName(random)}*)`],
    [10, generateMcpToolName],
    [6, () => `WebFetch(domain:${generateHostname(random)})`],
    [7, generatePathRule],
    [1, () => `Write(${generateDirectory(random)}/**)`],
    [1, () => `Skill(${generateName(random)})`],
    [1, () => `Agent(${generateName(random)})`],
  ])(random);

const LIST_WEIGHTS = [
  [85, 'allow'],
  [10, 'deny'],
  [5, 'ask'],
] as const;

/** Generates `count` distinct rules, distributed over the three lists. */
export function generatePermissions(random: Random, count: number, rule = generateRule): Record<RuleList, string[]> {
  const rules = new Set<string>();
  while (rules.size < count) rules.add(rule(random));
  const lists: Record<RuleList, string[]> = { allow: [], deny: [], ask: [] };
  for (const text of rules) lists[random.pickWeighted<RuleList>(LIST_WEIGHTS)].push(text);
  return lists;
}

export const generateCall: RandomGenerator<Call> = (random) =>
  random.pickWeighted<Call>([
    [70, { tool: 'Bash', input: { command: generateCommand(random) } }],
    [15, { tool: 'Read', input: { file_path: generateFilePath(random) } }],
    [10, { tool: 'Write', input: { file_path: generateFilePath(random), content: 'x' } }],
    [5, { tool: 'WebFetch', input: { url: `https://${generateHostname(random)}/`, prompt: 'Summarise it' } }],
  ]);
