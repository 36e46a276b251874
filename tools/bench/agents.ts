import type { Files } from '../files.ts';
import { createArray, type Random } from './random.ts';
import { generateName, generateRule } from './rules.ts';
import words from './vocabulary.json' with { type: 'json' };

const generatePhrase = (random: Random, templates: readonly string[]) =>
  random.pick(templates).replace('%', random.pick(words.nouns));

function generateProse(random: Random, length: number): string {
  let text = '';
  while (text.length < length) {
    const sentences = createArray(3, () => generatePhrase(random, words.sentences));
    text += random.nextBoolean(0.5)
      ? `${sentences.join(' ')}\n\n`
      : `## ${generateName(random)}\n\n- ${sentences.join('\n- ')}\n\n`;
  }
  return text;
}

/** Generates a Markdown file of about `bytes` bytes, or only its frontmatter if that is longer. */
export function generateMarkdown(random: Random, fields: Record<string, string | false>, bytes: number): string {
  const lines = Object.entries({ description: generatePhrase(random, words.descriptions), ...fields }).flatMap(
    ([key, value]) => (value ? [`${key}: ${value}\n`] : []),
  );
  const frontmatter = `---\n${lines.join('')}---\n`;
  return frontmatter + generateProse(random, bytes - frontmatter.length);
}

function generateToolList(random: Random): string {
  const tools = words.tools.filter((_, rank) => random.nextBoolean(1 - rank / words.tools.length));
  if (random.nextBoolean(0.05)) tools.push('Bash(git diff *)');
  if (random.nextBoolean(0.1)) tools.push(`mcp__${random.pick(words.servers)}`);
  return random.pickWeighted([
    [80, tools.join(', ')],
    [10, `[${tools.join(', ')}]`],
    [10, tools.map((tool) => `\n  - ${tool}`).join('')],
  ]);
}

/** As in public projects, two in five have no `tools` line. */
export function generateAgents(random: Random, count: number, bytes: number, directory = '.claude/agents'): Files {
  const entries = createArray(count, (index) => {
    const agent = `${random.pick(words.nouns)}-${random.pick(words.roles)}-${index}`;
    const fields = {
      name: agent,
      tools: random.nextBoolean(0.6) && generateToolList(random),
      disallowedTools: random.nextBoolean(0.08) && 'Write, Edit',
      model: random.nextBoolean(0.7) && random.pick(['sonnet', 'opus', 'haiku', 'inherit']),
      color: random.nextBoolean(0.4) && random.pick(['blue', 'green', 'red']),
      permissionMode: random.nextBoolean(0.08) && random.pick(['default', 'acceptEdits', 'plan', 'dontAsk']),
      memory: random.nextBoolean(0.04) && 'project',
    };
    return [`${directory}/${agent}.md`, generateMarkdown(random, fields, bytes)];
  });
  return Object.fromEntries(entries);
}

export function generateSkills(random: Random, count: number, directory = '.claude/skills'): Files {
  const entries = createArray(count, (index) => {
    const skill = `${generateName(random)}-${index}`;
    const allowedTools = random.nextBoolean(0.6) && JSON.stringify(createArray(3, () => generateRule(random)));
    return [
      `${directory}/${skill}/SKILL.md`,
      generateMarkdown(random, { name: skill, 'allowed-tools': allowedTools }, 2000),
    ];
  });
  return Object.fromEntries(entries);
}
