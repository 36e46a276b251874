import { describe, expect, it } from 'vitest';
import { runAudit, runAuditAll } from '../../src/api/audit.ts';
import { updateBaseline } from '../../src/api/baseline.ts';
import { findBaselineRelaxations } from '../../src/gate/relaxations.ts';
import { createSettingsFiles, createTestHost, PROJECT } from '../support/project.ts';

const baseline = '.perm-audit-baseline.json';
const readBaseline = (host) => host.readText(`${PROJECT}/${baseline}`);
const readItems = (host) => JSON.parse(readBaseline(host)).items;
const writeJson = (host, file, value) => host.writeText(`${PROJECT}/${file}`, JSON.stringify(value));
const createAllowSettings = (...rules) => ({ permissions: { allow: rules } });
const listOpenChecks = (host, options = {}) =>
  runAudit({ host, baseline, ...options }).findings.map(({ check }) => check);

const compareBaselines = (base, head) => findBaselineRelaxations(new Map([['.', base]]), new Map([['.', head]]));

describe('a baseline of several directories', () => {
  const createHost = () =>
    createTestHost({
      'a/.claude/settings.json': createAllowSettings('Bash(rm *)'),
      'b/.claude/settings.json': createAllowSettings('Bash(git *)'),
    });

  it.each([[[['a', 'b'], ['a']]], [[['b'], ['a']]], [[['b'], ['.', 'a']]], [[['.'], ['a'], ['b']]]])(
    'keeps the items of every directory over the updates %j',
    (updates) => {
      const host = createHost();
      for (const dirs of updates) updateBaseline(dirs, { host });
      const dirs = updates.flat();
      expect(runAuditAll(dirs, { host, baseline }).projects).toMatchObject(dirs.map(() => ({ findings: [] })));
    },
  );

  it.each([[['a', 'b']], [['a']]])('removes the fixed items of the updated directory after %j', (dirs) => {
    const host = createHost();
    updateBaseline(dirs, { host });
    writeJson(host, 'a/.claude/settings.json', {});
    updateBaseline(['a'], { host });
    expect(readBaseline(host)).not.toContain('Bash(rm *)');
  });
});

describe.each([
  ['user', '~/.claude/settings.json'],
  ['local', '.claude/settings.local.json'],
  ['managed', '/etc/claude-code/managed-settings.json'],
])('%s settings', (source, file) => {
  const shared = createSettingsFiles({ allow: ['Bash(git *)'] });
  const personal = { permissions: { allow: ['Bash(rm private *)'], deny: ['Bash(sudo *)'], defaultMode: 'plan' } };
  const createHost = () => createTestHost({ ...shared, [file]: personal });
  const sources = ['project', source];

  it('have no effect on a baseline by default', () => {
    const hosts = [createHost(), createTestHost(shared)];
    for (const host of hosts) updateBaseline([], { host });
    expect(readBaseline(hosts[0])).toBe(readBaseline(hosts[1]));
  });

  it('are recorded when named, and kept by an update that does not read them', () => {
    const host = createHost();
    updateBaseline([], { host, sources });
    updateBaseline([], { host });
    expect(readItems(host).filter(({ fingerprint }) => fingerprint.includes('private'))).toMatchObject([
      { sources: [source] },
    ]);
    expect(listOpenChecks(host, { sources })).toEqual([]);
    expect(listOpenChecks(host, { sources: ['project'] })).toEqual([]);
  });

  it('lose their fixed items in an update that reads them', () => {
    const host = createHost();
    updateBaseline([], { host, sources: ['project', 'user', 'local', 'managed'] });
    const fixedHost = createTestHost({ ...shared, [baseline]: readBaseline(host) });
    updateBaseline([], { host: fixedHost, sources });
    expect(readBaseline(fixedHost)).not.toContain('private');
  });

  it('record no item that covers an audit of the project alone', () => {
    const host = createHost();
    updateBaseline([], { host, sources: [source] });
    expect(runAudit({ host, baseline, sources: ['project'] })).toMatchObject({ passed: false, ignored: [] });
  });

  it("do not displace the project's items when updated alone", () => {
    const host = createHost();
    updateBaseline([], { host });
    const projectItems = readItems(host);
    updateBaseline([], { host, sources: [source] });
    expect(readItems(host).filter((item) => !item.sources)).toEqual(projectItems);
  });
});

describe('a credential', () => {
  const createRule = (password) => `Bash(psql postgres://app:${password}@db/app)`;
  const [first, second] = ['Xk29fjQ81mzP', 'Rt57bnW40cyL'];
  const createHost = (password, files = {}) =>
    createTestHost({ ...createSettingsFiles({ allow: [createRule(password)] }), ...files });
  // A fixed salt makes the 16-bit digests deterministic.
  const salted = { version: 1, items: [{ fingerprint: 'a', severity: 'low', digests: ['00:0000'] }] };
  function recordCredential(files = { [baseline]: salted }) {
    const host = createHost(first, files);
    updateBaseline([], { host });
    return readBaseline(host);
  }

  it('is covered by its own item, and not by the item of another of the same length', () => {
    const files = { [baseline]: recordCredential() };
    expect(listOpenChecks(createHost(first, files))).toEqual([]);
    expect(listOpenChecks(createHost(second, files))).toEqual(['secret-in-rule']);
  });

  it('is recorded as a 16-bit digest with a random salt that updates keep', () => {
    const text = recordCredential({});
    expect(text).not.toContain(first);
    expect(JSON.parse(text).items.flatMap(({ digests = [] }) => digests)).toEqual([
      expect.stringMatching(/^[0-9a-f]{24}:[0-9a-f]{4}$/),
    ]);
    expect(recordCredential({})).not.toBe(text);
    expect(recordCredential({ [baseline]: text })).toBe(text);
  });

  it.each([
    ['has no digest', String],
    ['contains it unmasked', (text) => text.replaceAll('•'.repeat(first.length), first)],
  ])('is covered by an item that %s', (_, convert) => {
    const items = JSON.parse(convert(recordCredential())).items.map(({ digests, ...item }) => item);
    const host = createHost(first, { [baseline]: { version: 1, items } });
    expect(runAudit({ host, baseline })).toMatchObject({ findings: [], staleIgnores: [] });
  });

  it('is covered by one masked item and several unmasked items that redact to the same fingerprint', () => {
    const third = 'Qw83hdL62vbN';
    const { items } = JSON.parse(recordCredential());
    const mask = '•'.repeat(first.length);
    const releasedItems = items.flatMap(({ digests, ...item }) =>
      item.fingerprint.includes(mask)
        ? [mask, second, third].map((text) => JSON.parse(JSON.stringify(item).replaceAll(mask, text)))
        : item,
    );
    const auditPasswords = (passwords) => {
      const files = createSettingsFiles({ allow: passwords.map(createRule) });
      return runAudit({
        host: createTestHost({ ...files, [baseline]: { version: 1, items: releasedItems } }),
        baseline,
      });
    };
    const report = auditPasswords([first, second, third]);
    expect(report).toMatchObject({ findings: [], staleIgnores: [] });
    expect(report.ignored.filter(({ check }) => check === 'secret-in-rule')).toHaveLength(3);
    expect(auditPasswords([first, second, third, 'Zp14kcM97tsA']).passed).toBe(false);
  });

  it.each([
    [['s:1'], ['s:2'], 1],
    [['s:1'], undefined, 1],
    [undefined, ['s:1'], 0],
    [['s:1', 's:2'], ['s:1'], 0],
  ])('with digests changed from %j to %j counts as %i relaxations', (before, after, expectedCount) => {
    const createBaseline = (digests) => new Map([['secret-in-rule:a:b', { value: { severity: 'high', digests } }]]);
    expect(compareBaselines(createBaseline(before), createBaseline(after))).toHaveLength(expectedCount);
  });

  it('is no relaxation when an update masks it in a fingerprint', () => {
    const createBaseline = (text) => new Map([[`dead-rule:a:${text}`, { value: { severity: 'low', extent: [text] } }]]);
    expect(compareBaselines(createBaseline('x -p abc'), createBaseline('x -p •••'))).toEqual([]);
    expect(compareBaselines(createBaseline('x -p abc'), createBaseline('y -p •••'))).toHaveLength(1);
  });

  it.each([
    [first, 1],
    [second, 0],
    ['•'.repeat(first.length), 1],
  ])('is matched by an ignore of %s in %i items', (password, expectedCount) => {
    const ignore = [{ check: 'secret-in-rule', rule: createRule(password), reason: 'revoked' }];
    expect(runAudit({ host: createHost(first, { '.perm-audit.json': { ignore } }) }).ignored).toHaveLength(
      expectedCount,
    );
  });
});
