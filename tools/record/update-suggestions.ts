// Replaces the settings in the recordings of `suggest` with its current output. `npm run record` updates the verdicts.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { suggest } from '../../src/api/index.ts';
import { type Recording, readScenarios, serializeRecording } from './scenario.ts';

const SETTINGS_PATH = '/home/dev/app/.claude/settings.json';
const CONTROL_ID = /\/(?:without|control)\//;

function updateRecordings(path: string, permissions: object): void {
  const recordings = readScenarios<Recording>(path);
  for (const { id, files } of recordings) {
    const settings = files?.[SETTINGS_PATH] as { permissions: object };
    if (!CONTROL_ID.test(id)) Object.assign(settings.permissions, permissions);
  }
  writeFileSync(path, recordings.map((recording) => `${serializeRecording(recording)}\n`).join(''));
}

const directory = mkdtempSync(`${tmpdir()}/perm-audit-`);
try {
  const options = { dir: mkdtempSync(`${directory}/app-`), home: directory, managed: directory };
  updateRecordings('test/recordings/suggest.jsonl', suggest(options).permissions);
  updateRecordings('test/recordings/suggest-sandbox.jsonl', suggest({ ...options, sandbox: true }).permissions);
} finally {
  rmSync(directory, { recursive: true });
}
