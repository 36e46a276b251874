import { describe, expect, it } from 'vitest';
import { CHECKS } from '../../src/checks/registry.ts';
import { runCli } from '../support/cli.ts';
import { createTestHost } from '../support/project.ts';

const runChecksCli = (args, files) => runCli(createTestHost(files), ['checks', ...args]);

describe('checks', () => {
  it.each(['terminal', 'markdown', 'json'])('lists the checks and hazards in %s', async (format) => {
    const { status, stdout } = await runChecksCli(['--format', format]);
    expect(status).toBe(0);
    for (const { id } of [...CHECKS.map(({ meta }) => meta), { id: 'force-push' }]) expect(stdout).toContain(id);
  });

  it('explains a check with its threat, example and fix', async () => {
    const { stdout } = await runChecksCli(['agent-pattern-ignored']);
    expect(stdout).toMatch(/grants all of Bash.*Example.*tools: Read, Bash\(git diff \*\).*Fix.*tools: Read, Grep/s);
  });

  it('explains a hazard', async () => {
    expect(JSON.parse((await runChecksCli(['sudo', '--format', 'json'])).stdout)).toMatchObject({
      kind: 'hazard',
      required: 'ask',
      spellings: expect.arrayContaining([expect.stringMatching(/^sudo /)]),
    });
  });

  it("includes the config's hazards and requirements", async () => {
    const config = { require: { sudo: 'off' }, hazards: [{ id: 'ship', spellings: ['make ship'] }] };
    const files = { '.perm-audit.json': config };
    expect((await runChecksCli(['ship'], files)).stdout).toContain('`make ship`');
    expect((await runChecksCli(['sudo'], files)).stdout).toContain('requires no');
  });

  it.each([
    ['leaky-denny', '`leaky-deny`'],
    ['shadow', '`shadowed-rule`'],
    ['constructor', 'lists them'],
  ])('answers the unknown id %s with %s', async (id, hint) => {
    expect(await runChecksCli([id])).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(hint) });
  });
});
