import { expect, it } from 'vitest';
import { getBuiltInHazards } from '../../../src/analysis/hazards/catalog.ts';
import { isHazardContained } from '../../../src/analysis/sandbox/containment.ts';
import { getSandboxOutcome } from '../../../src/analysis/sandbox/outcome.ts';
import { loadWorkspace } from '../../../src/resolve/load.ts';
import { resolvePolicy } from '../../../src/resolve/policy.ts';
import { createRecordingHost, RECORDINGS_DIRECTORY, readRecordings } from '../../conformance/replay.ts';

const calls = ['sandbox-effects.jsonl', 'sandbox-probes.jsonl']
  .flatMap((file) => readRecordings(new URL(file, RECORDINGS_DIRECTORY)))
  .filter(({ execute }) => execute)
  .flatMap((recording) => {
    const policy = resolvePolicy(
      loadWorkspace(createRecordingHost(recording), { untrusted: recording.trusted === false }),
    );
    return recording.calls.map(({ tool, input, output }) => ({
      name: `${recording.id}: ${input.command ?? input.file_path}`,
      policy,
      command: input.command,
      isExposed: /^EXPOSED$/m.test(output),
      outcome: getSandboxOutcome(policy, { tool, input }),
    }));
  });
const listNames = (items) => items.map(({ name }) => name);

it('reports no access as blocked that succeeded', () => {
  const exposed = calls.filter(({ isExposed }) => isExposed);
  expect(exposed.length).toBeGreaterThan(100);
  expect(listNames(exposed.filter(({ outcome }) => outcome?.blocked?.length > 0))).toEqual([]);
});

it('reports each failed access as blocked, except where it takes the more permissive reading', () => {
  const failed = calls.filter(({ isExposed, command }) => !isExposed && /^bash -c '(?:cat|echo) [^;]*'$/.test(command));
  expect(failed.length).toBeGreaterThan(100);
  const missed = failed.filter(({ outcome }) => !outcome?.blocked?.length);
  expect([...new Set(missed.map(({ name }) => name.split(':')[0]))]).toEqual(
    [
      'deny-list', // A person can open a path of `filesystem.ask`.
      'write-globs', // macOS applies a wildcard in an allow rule.
      'managed-rules-only',
      'strict-managed-allow-write', // `additionalDirectories` under a lock.
      'block-outside-reads',
      'deny-project',
    ].map((id) => `sandbox-probes/${id}`),
  );
});

it('agrees on which commands `excludedCommands` takes out of the sandbox', () => {
  const excludable = calls.filter(({ name }) => name.includes('/excluded/'));
  expect(listNames(excludable.filter(({ isExposed, outcome }) => isExposed === outcome.isInside))).toEqual([]);
});

it.each([
  ['read-env', /cat (?:\S+\/)?\.env(?:\.local)?'?$|^make/],
  ['read-credentials', /cat ~\/\.(?:ssh|aws|kube|config|netrc|npmrc)/],
  ['delete-outside', />> ~\//],
])('never calls %s contained where a command got through', (id, commandPattern) => {
  const hazard = getBuiltInHazards().find((each) => each.id === id);
  const exposed = calls.filter(({ isExposed, command }) => isExposed && commandPattern.test(command));
  expect(exposed.length).toBeGreaterThan(5);
  expect(listNames(exposed.filter(({ policy }) => isHazardContained(policy, hazard)))).toEqual([]);
});
