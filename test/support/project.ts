import { createMemoryHost } from '../../src/host/memory-host.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { resolvePolicy } from '../../src/resolve/policy.ts';

export const HOME = '/home/dev';
export const PROJECT = '/home/dev/app';

const toAbsoluteTestPath = (path) =>
  path.startsWith('/') ? path : path.startsWith('~/') ? HOME + path.slice(1) : `${PROJECT}/${path}`;

/** Creates a memory host with one git repository. The keys of `files` are absolute, under `~`, or in the project; values are text or JSON. */
export function createTestHost(files = {}, options = {}) {
  const entries = Object.entries({ '.git/HEAD': 'ref: refs/heads/main\n', ...files });
  return createMemoryHost({
    cwd: PROJECT,
    home: HOME,
    files: Object.fromEntries(entries.map(([path, content]) => [toAbsoluteTestPath(path), content])),
    ...options,
  });
}

/** Returns the project's settings file, with `permissions` and other `settings`. */
export const createSettingsFiles = (permissions, settings = {}) => ({
  '.claude/settings.json': { permissions, ...settings },
});

export const createUserSettingsFiles = (permissions) => ({ '~/.claude/settings.json': { permissions } });

export const createConfigFiles = (config) => ({ '.perm-audit.json': config });

/** Returns `files` with each path below `directory`. */
export const prefixPaths = (directory, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${directory}/${path}`, content]));

/** Returns an agent file whose frontmatter includes `lines`. */
export const createAgentFiles = (name, lines = '', description = 'Does a task') => ({
  [`.claude/agents/${name}.md`]: `---\nname: ${name}\ndescription: ${description}\n${lines}\n---\nDo the task.\n`,
});

export const buildTestPolicy = (files, options = {}) => resolvePolicy(loadWorkspace(createTestHost(files), options));
