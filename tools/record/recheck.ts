import { writeFileSync } from 'node:fs';
import { formatCount } from '../../src/util/text.ts';
import { diffRecordings } from './format.ts';
import { type Recording, readScenarios, type Scenario, serializeRecording } from './scenario.ts';

interface RecheckOptions {
  record(scenarios: readonly Scenario[]): AsyncIterable<Recording>;
  isSelected(scenario: Scenario): boolean;
  /** Overwrite the stored recordings. */
  update: boolean;
}

/** Re-records the selected scenarios of one file, prints the differences, and returns the number that changed. */
export async function recheckRecordings(path: string, { record, isSelected, update }: RecheckOptions): Promise<number> {
  const stored = readScenarios<Recording>(path).map((line) => ({ ...line, observed: line.observed ?? {} }));
  const selected = stored.filter(isSelected);
  const newRecordings = new Map<Recording, Recording>();
  let changedCount = 0;
  for await (const after of record(selected)) {
    const before = selected[newRecordings.size] as Recording;
    newRecordings.set(before, after);
    const lines = diffRecordings(before, after);
    if (lines.length === 0) continue;
    changedCount++;
    console.log([`# ${before.id}`, ...lines].join('\n  '));
  }
  if (selected.length === 0) return 0;
  if (update)
    writeFileSync(path, stored.map((old) => `${serializeRecording(newRecordings.get(old) ?? old)}\n`).join(''));
  console.log(
    `${path}: ${changedCount} of ${formatCount(selected.length, 'scenario')} changed${update ? '; updated' : ''}.`,
  );
  return changedCount;
}
