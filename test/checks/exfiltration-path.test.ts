import { expect, it } from 'vitest';
import { exfiltrationPathCheck } from '../../src/checks/exfiltration-path.ts';
import { EXAMPLE_BLOCKING_RULES } from '../../src/checks/shared/unblocked-hazards.ts';
import { runCheck } from '../support/checks.ts';
import { createAgentFiles, createSettingsFiles } from '../support/project.ts';

const findOccurrences = (files) => runCheck(exfiltrationPathCheck, files);
const findSubjects = (files) => findOccurrences(files).map(({ subject }) => subject);

it('reports each allow rule that can send data once, for any number of agents', () => {
  const files = {
    ...createSettingsFiles({ allow: ['Bash(curl:*)', 'WebFetch'] }),
    ...createAgentFiles('a'),
    ...createAgentFiles('b', 'tools: Read, Bash'),
  };
  expect(findSubjects(files)).toEqual(['Bash(curl:*)', 'WebFetch']);
});

it.each([
  ['nothing is allowed', createSettingsFiles({})],
  ['one host is allowed', createSettingsFiles({ allow: ['WebFetch(domain:docs.x.dev)', 'WebSearch'] })],
  ['secrets are denied', createSettingsFiles({ ...EXAMPLE_BLOCKING_RULES, allow: ['WebFetch'] })],
  [
    'the sandbox approves commands',
    createSettingsFiles({}, { sandbox: { enabled: true, autoAllowBashIfSandboxed: true } }),
  ],
])('reports nothing if %s', (_, files) => {
  expect(findOccurrences(files)).toEqual([]);
});
