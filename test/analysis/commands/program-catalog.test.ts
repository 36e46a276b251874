import { readdirSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import lintData from '../../../rules/rule-lints.json' with { type: 'json' };
import { getCommandEffects } from '../../../src/analysis/commands/effects.ts';
import { findProgram } from '../../../src/analysis/commands/program-catalog.ts';
import { TOOLS } from '../../../src/syntax/tools.ts';

const DIRECTORY = new URL('../../../rules/programs/', import.meta.url);
const files = readdirSync(DIRECTORY).map((name) => JSON.parse(readFileSync(new URL(name, DIRECTORY), 'utf8')));
const names = files.flatMap(Object.keys).flatMap((key) => key.split('|'));

const WRITE_EFFECTS = ['remote', 'history', 'files', 'packages', 'system'];
const KEYS = [
  ...WRITE_EFFECTS,
  'writeByFlag',
  'code',
  'wrapper',
  'scripts',
  'scriptsOrPrograms',
  'routine',
  'valueOptions',
];
const signatureSchema = v.pipe(v.string(), v.regex(/^[^[\]]*(?:(?:^| )\[[^[\]]+\])?$/));

describe('rules/programs', () => {
  it('lists signatures by effect', () => {
    const schema = v.array(
      v.record(v.string(), v.record(v.picklist(KEYS), v.pipe(v.array(signatureSchema), v.nonEmpty()))),
    );
    expect(v.safeParse(schema, files).issues).toBeUndefined();
  });

  it('defines each program once, in a file that the catalog loads', () => {
    expect(names.filter((name, index) => names.indexOf(name) !== index || !findProgram(name))).toEqual([]);
  });

  it('has no write signature that a routine signature shadows', () => {
    const shadowed = names.flatMap((name) =>
      findProgram(name)
        .signatures.filter(({ effect }) => WRITE_EFFECTS.includes(effect))
        .map(({ operands, flags, exampleArguments }) => [
          name,
          ...operands.map((word) => word.replace('<', '')),
          ...flags,
          ...exampleArguments,
        ])
        .filter((words) => getCommandEffects(words, false).length === 0),
    );
    expect(shadowed).toEqual([]);
  });
});

describe('rules/rule-lints.json', () => {
  it('replaces only nonexistent tools, and only with existing tools', () => {
    expect(
      Object.entries(lintData.toolReplacements).filter(([name, tool]) => TOOLS.has(name) || !TOOLS.has(tool)),
    ).toEqual([]);
  });

  it('requires arguments only for programs in the catalog', () => {
    const commands = [...lintData.commandsRequiringArguments, ...lintData.programsRequiringOperands];
    expect(commands.filter((command) => !findProgram(command.split(' ')[0]))).toEqual([]);
  });
});
