import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Files, writeFiles } from '../files.ts';
import { generateAgents, generateMarkdown, generateSkills } from './agents.ts';
import { generateHooks, generateWorkflows } from './automation.ts';
import { createArray, Random } from './random.ts';
import {
  generateCall,
  generateDeadRule,
  generateExactRule,
  generateInnerWildcardRule,
  generateName,
  generatePathRule,
  generatePermissions,
  generateRule,
} from './rules.ts';
import { writeTranscripts } from './transcripts.ts';
import words from './vocabulary.json' with { type: 'json' };

/** Populates `directory`, which contains `project`, `home` and `managed`. */
type Workload = (directory: string, random: Random) => void;

const SETTINGS = '.claude/settings.json';
const AGENT_BYTES = 5000;
export const PORTFOLIO = createArray(1000, (index) => `app-${index}`);

/** The size distribution of 160 public projects, as [percentage, count]. Their agents average 540 bytes. */
const PUBLIC_SIZES = {
  rules: [
    [45, 0],
    [15, 4],
    [10, 8],
    [10, 15],
    [10, 30],
    [5, 60],
    [5, 110],
  ],
  agents: [
    [15, 0],
    [10, 1],
    [10, 3],
    [10, 5],
    [10, 6],
    [45, 10],
  ],
} as const;

const runGit = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com', ...args], {
    cwd,
    env: { PATH: process.env.PATH },
  });

/** Writes a repository whose work tree is one edit ahead of HEAD, and `calls.jsonl`. */
function writeRepository(
  directory: string,
  random: Random,
  rules: number,
  extraFiles: Files,
  rule = generateRule,
): void {
  const project = join(directory, 'project');
  const { allow, ...rest } = generatePermissions(random, rules, rule);
  const servers = words.servers.map((server) => [server, { command: `${server}-mcp` }]);
  writeFiles(project, {
    ...extraFiles,
    '.mcp.json': { mcpServers: Object.fromEntries(servers) },
    [SETTINGS]: { permissions: { allow: allow.slice(1), ...rest } },
  });
  runGit(project, 'init', '-q', '-b', 'main');
  runGit(project, 'add', '.');
  runGit(project, 'commit', '-qm', 'Start');
  writeFiles(project, { [SETTINGS]: { permissions: { allow, ...rest } } });
  writeFiles(directory, {
    'calls.jsonl': createArray(10_000, () => `${JSON.stringify(generateCall(random))}\n`).join(''),
  });
}

const createSizedWorkload =
  (rules: number, agentCount: number, rule = generateRule): Workload =>
  (directory, random) =>
    writeRepository(directory, random, rules, generateAgents(random, agentCount, AGENT_BYTES), rule);

const writeSmallWorkload = createSizedWorkload(25, 6);
const writeLargeWorkload = createSizedWorkload(2000, 300);

function addSettings(directory: string, additions: object): void {
  const settings = JSON.parse(readFileSync(join(directory, 'project', SETTINGS), 'utf8'));
  writeFiles(join(directory, 'project'), { [SETTINGS]: { ...settings, ...additions } });
}

const writeExampleWorkload: Workload = (directory) => {
  cpSync(new URL('../../examples/allow-only', import.meta.url), directory, { recursive: true });
  runGit(join(directory, 'project'), 'init', '-q', '-b', 'main');
};

const writePortfolioWorkload: Workload = (directory, random) => {
  for (const project of PORTFOLIO) {
    const rules = random.pickWeighted<number>(PUBLIC_SIZES.rules);
    writeFiles(join(directory, 'project', project), {
      '.git/HEAD': 'ref: refs/heads/main\n',
      ...generateAgents(random, random.pickWeighted<number>(PUBLIC_SIZES.agents), 400),
      ...(rules > 0 && { [SETTINGS]: { permissions: generatePermissions(random, rules) } }),
    });
  }
};

const generatePlugin = (random: Random, name: string): Files => ({
  '.claude-plugin/plugin.json': { name },
  ...generateAgents(random, 3, AGENT_BYTES, 'agents'),
  ...generateSkills(random, 5, 'skills'),
});

/** Installs `count` plugins in the home directory, and returns the settings that enable them. */
function installPlugins(directory: string, random: Random, count: number) {
  const installed = createArray(count, (index) => {
    const id = `plugin-${index}`;
    const installPath = join(directory, 'home/.claude/plugins/cache/market', id, '1.0.0');
    writeFiles(installPath, generatePlugin(random, id));
    return [`${id}@market`, [{ scope: 'user', installPath, version: '1.0.0' }]] as const;
  });
  writeFiles(join(directory, 'home'), {
    '.claude/plugins/known_marketplaces.json': { market: { installLocation: join(directory, 'market') } },
    '.claude/plugins/installed_plugins.json': { version: 2, plugins: Object.fromEntries(installed) },
  });
  return { enabledPlugins: Object.fromEntries(installed.map(([id]) => [id, true])) };
}

const writePluginsWorkload: Workload = (directory, random) => {
  writeRepository(directory, random, 25, generateSkills(random, 500));
  writeFiles(join(directory, 'home'), { [SETTINGS]: installPlugins(directory, random, 100) });
};

/** The work tree enables `count` plugins that HEAD does not. */
const createNewPluginsWorkload =
  (count: number): Workload =>
  (directory, random) => {
    writeSmallWorkload(directory, random);
    addSettings(directory, installPlugins(directory, random, count));
  };

const writeDelegationWorkload: Workload = (directory, random) => {
  const chain = createArray(300, (index) => {
    const fields = { name: `link-${index}`, tools: `Read, Agent(link-${index + 1}), mcp__github__tool_${index}` };
    return [`.claude/agents/link-${index}.md`, generateMarkdown(random, fields, 1000)];
  });
  writeRepository(directory, random, 25, Object.fromEntries(chain));
};

const writeNodeModulesWorkload: Workload = (directory, random) => {
  writeSmallWorkload(directory, random);
  const files = createArray(30_000, (index) => [
    `node_modules/package-${index % 5000}/lib/${generateName(random)}.js`,
    '',
  ]);
  writeFiles(join(directory, 'project'), Object.fromEntries(files));
};

const createTranscriptsWorkload =
  (sessionCount: number): Workload =>
  (directory, random) => {
    writeSmallWorkload(directory, random);
    writeTranscripts(join(directory, 'transcripts'), join(directory, 'project'), random, sessionCount);
  };

/** Adds `count` workflows that run Claude Code, and as many hooks, to the project of `writeBase`. */
const createAutomationWorkload =
  (writeBase: Workload, count: number): Workload =>
  (directory, random) => {
    writeBase(directory, random);
    const { hooks, scripts } = generateHooks(random, count);
    writeFiles(join(directory, 'project'), { ...generateWorkflows(random, count), ...scripts });
    addSettings(directory, { hooks });
  };

const createMarketplaceWorkload =
  (pluginCount: number): Workload =>
  (directory, random) => {
    const plugins = createArray(pluginCount, (index) => ({
      name: `plugin-${index}`,
      source: `./plugins/plugin-${index}`,
    }));
    writeFiles(join(directory, 'project'), {
      '.claude-plugin/marketplace.json': { name: 'market', owner: { name: 'bench' }, plugins },
    });
    for (const { name, source } of plugins) {
      const { hooks, scripts } = generateHooks(random, 2, '$CLAUDE_PLUGIN_ROOT');
      writeFiles(join(directory, 'project', source), {
        ...generatePlugin(random, name),
        ...scripts,
        'hooks/hooks.json': { hooks },
      });
    }
  };

const WORKLOADS = {
  example: writeExampleWorkload,
  small: writeSmallWorkload,
  large: writeLargeWorkload,
  tenfold: createSizedWorkload(20_000, 3000),
  portfolio: writePortfolioWorkload,
  paths: createSizedWorkload(5000, 6, generatePathRule),
  exact: createSizedWorkload(5000, 6, generateExactRule),
  wildcards: createSizedWorkload(2000, 6, generateInnerWildcardRule),
  tenfoldWildcards: createSizedWorkload(20_000, 6, generateInnerWildcardRule),
  deadRules: createSizedWorkload(2000, 6, generateDeadRule),
  tenfoldDeadRules: createSizedWorkload(20_000, 6, generateDeadRule),
  plugins: writePluginsWorkload,
  newPlugins: createNewPluginsWorkload(100),
  tenfoldNewPlugins: createNewPluginsWorkload(1000),
  delegation: writeDelegationWorkload,
  nodeModules: writeNodeModulesWorkload,
  smallAutomation: createAutomationWorkload(writeSmallWorkload, 2),
  largeAutomation: createAutomationWorkload(writeLargeWorkload, 50),
  smallMarketplace: createMarketplaceWorkload(1),
  largeMarketplace: createMarketplaceWorkload(100),
  smallTranscripts: createTranscriptsWorkload(2),
  transcripts: createTranscriptsWorkload(200),
};

export type WorkloadName = keyof typeof WORKLOADS;

export function generateWorkload(workload: WorkloadName, directory: string, seed: number): void {
  for (const part of ['project', 'home', 'managed']) mkdirSync(join(directory, part), { recursive: true });
  WORKLOADS[workload](directory, new Random(seed));
}
