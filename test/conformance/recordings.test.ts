import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { compareRecording, RECORDINGS_DIRECTORY, readRecordings } from './replay.ts';

const KNOWN_DIRECTORY = new URL('known/', import.meta.url);

/** Each file in `known/` lists `{ "reason": "…", "cases": ["recording id: subject"] }`. */
const known = readdirSync(KNOWN_DIRECTORY).flatMap((name) =>
  JSON.parse(readFileSync(new URL(name, KNOWN_DIRECTORY), 'utf8')),
);
const knownCases = new Set(known.flatMap(({ cases }) => cases));

const findDisagreements = (file) =>
  readRecordings(new URL(file, RECORDINGS_DIRECTORY)).flatMap((recording) =>
    [...compareRecording(recording)]
      .filter(({ recorded, actual }) => recorded !== actual)
      .map(({ subject, recorded, actual }) => ({ case: `${recording.id}: ${subject}`, recorded, actual })),
  );

const disagreements = new Map(readdirSync(RECORDINGS_DIRECTORY).map((file) => [file, findDisagreements(file)]));

it.each([...disagreements.keys()])('agrees with Claude Code on %s', (file) => {
  expect(disagreements.get(file).filter((each) => !knownCases.has(each.case))).toEqual([]);
});

it('lists only disagreements that have a reason and still occur', () => {
  const found = new Set([...disagreements.values()].flat().map((each) => each.case));
  expect(known.filter(({ reason }) => !reason)).toEqual([]);
  expect([...knownCases].filter((each) => !found.has(each))).toEqual([]);
});
