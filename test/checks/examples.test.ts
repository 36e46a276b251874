import { describe, expect, it } from 'vitest';
import { openProject } from '../../src/api/project.ts';
import { CHECKS } from '../../src/checks/registry.ts';
import { SEVERITIES } from '../../src/config/severity.ts';
import { runCheck } from '../support/checks.ts';
import { createTestHost } from '../support/project.ts';
import { createTestRepository } from '../support/repository.ts';

/** An example is a repository in which every file is committed. Only local settings need a real git index. */
function runExample(check, files) {
  if (!('.claude/settings.local.json' in files)) return runCheck(check, files);
  const { dir, home, top } = createTestRepository(files);
  return runCheck(check, {}, { host: undefined, dir, home, managed: `${top}/managed` });
}

describe.each(CHECKS.map((check) => [check.meta.id, check]))('%s', (_, check) => {
  const { example, severityRange, canFix } = check.meta;

  it('reports its bad example, with severities in its severityRange', () => {
    const [lowest, highest] = severityRange.map((severity) => SEVERITIES.indexOf(severity));
    const occurrences = runExample(check, example.bad);
    expect(occurrences).not.toEqual([]);
    for (const { severity } of occurrences) expect(SEVERITIES.slice(highest, lowest + 1)).toContain(severity);
  });

  it('offers a fix only if canFix returns true', () => {
    const project = openProject({ host: createTestHost(example.bad) });
    expect(check.run(project).every(({ fix }) => !fix) || canFix?.(project)).toBe(true);
  });

  it('does not report its good example', () => expect(runExample(check, example.good)).toEqual([]));
});
