import { describe, expect, it } from 'vitest';
import { runAudit } from '../../src/api/audit.ts';
import { runCli } from '../support/cli.ts';
import { createAgentFiles, createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';

const NESTED_SETTINGS = { permissions: { deny: ['Bash(make *)'] } };
const createEntries = (length, createEntry) =>
  Object.fromEntries(Array.from({ length }, (_, index) => createEntry(index)));
const listUnexaminedFiles = (host, options = {}) => runAudit({ host, ...options }).notExamined.map(({ file }) => file);

function denyAccess(host, method, relativePath) {
  const callUnlessDenied = (path) => {
    if (path === `${PROJECT}/${relativePath}`) throw Object.assign(new Error('EACCES'), { code: 'EACCES' });
    return host[method](path);
  };
  return { ...host, [method]: callUnlessDenied };
}

describe('the search for nested settings', () => {
  it.each(['packages/zeta', 'src/api', 'docs', 'teams/payments/services/ledger/worker'])(
    'finds those in %s among 3,000 packages',
    (directory) => {
      const file = `${directory}/.claude/settings.json`;
      const packages = createEntries(3000, (index) => [`packages/p${index}/package.json`, '{}']);
      const { findings, notExamined } = runAudit({ host: createTestHost({ ...packages, [file]: NESTED_SETTINGS }) });
      expect(findings.find(({ check }) => check === 'ignored-setting').locations).toMatchObject([{ file }]);
      expect(notExamined).toEqual([]);
    },
  );

  it('reports the directory at which it reaches its limit', () => {
    const host = createTestHost(createEntries(50_001, (index) => [`d${String(index).padStart(5, '0')}/x`, '']));
    expect(listUnexaminedFiles(host)).toEqual(['d49999']);
  });
});

describe('notExamined', () => {
  it.each([
    ['list', 'data'],
    ['readText', 'data/.claude/settings.json'],
    ['readText', '.claude/agents/reviewer.yaml'],
  ])('lists the path when %s fails for %s', (method, path) => {
    const host = createTestHost({
      'data/.claude/settings.json': NESTED_SETTINGS,
      '.claude/agents/reviewer.yaml': 'name: a',
    });
    expect(listUnexaminedFiles(denyAccess(host, method, path))).toEqual([path]);
  });

  it('lists a settings file with more keys than are checked', () => {
    const host = createTestHost(
      createSettingsFiles(
        {},
        createEntries(1000, (index) => [`_${index}`, true]),
      ),
    );
    expect(listUnexaminedFiles(host)).toEqual(['.claude/settings.json']);
  });

  it('lists an Agent rule whose unknown name is not compared with every agent', () => {
    const agents = Object.assign({}, ...Array.from({ length: 101 }, (_, index) => createAgentFiles(`worker${index}`)));
    const listUnexaminedFilesForRule = (rule) =>
      listUnexaminedFiles(createTestHost({ ...agents, ...createSettingsFiles({ deny: [rule] }) }), { matrix: false });
    expect(listUnexaminedFilesForRule('Agent(deployer)')).toEqual(['.claude/settings.json']);
    expect(listUnexaminedFilesForRule('Agent(worker1)')).toEqual([]);
  });

  it.each(['terminal', 'markdown', 'html'])('appears in the %s report only when it has an entry', async (format) => {
    const host = createTestHost({ 'volume/x': '' });
    const render = async (each) => (await runCli(each, ['--format', format])).stdout;
    expect(await render(denyAccess(host, 'list', 'volume'))).toMatch(/Not examined: .*volume/);
    expect(await render(host)).not.toContain('Not examined');
  });
});
