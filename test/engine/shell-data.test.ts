import { readdirSync, readFileSync } from 'node:fs';
import * as v from 'valibot';
import { expect, it } from 'vitest';

const DATA_DIRECTORY = new URL('../../rules/shell/', import.meta.url);
const readData = (name) => JSON.parse(readFileSync(new URL(name, DATA_DIRECTORY), 'utf8'));

const createSetSchema = (item) =>
  v.pipe(
    v.array(item),
    v.check((items) => new Set(items).size === items.length, 'duplicate entry'),
  );
const createRecordSchema = (entry) => v.record(v.string(), entry);
const createPartialSchema = (fields) => v.partial(v.strictObject(fields));

const word = v.pipe(v.string(), v.regex(/^\S+$/));
const option = v.pipe(word, v.startsWith('-'));
const words = createSetSchema(word);
const options = createSetSchema(option);
const pattern = v.pipe(
  v.string(),
  v.check((source) => Boolean(new RegExp(source))),
);
const flag = v.literal(true);

const readOnlyUsage = createPartialSchema({
  sameAs: v.picklist(Object.keys(readData('read-only.json').byOption)),
  flags: options,
  textOptions: options,
  numberOptions: options,
  patternOptions: createRecordSchema(pattern),
  operandPattern: pattern,
  listOptions: options,
  requiredOption: option,
  isWrapper: flag,
});
const fileProgram = createPartialSchema({
  sameAs: v.picklist(Object.keys(readData('file-arguments.json'))),
  valueOptions: options,
  acceptsLateOptions: flag,
  fileOptions: options,
  namedFileOptions: options,
  scriptOptions: options,
  ignoredPaths: words,
  defaultPath: v.string(),
  reads: flag,
  writes: flag,
  copies: flag,
  plainCopyOptions: pattern,
  acceptedEditOptions: v.picklist(['any', 'none']),
});
const wrapper = createPartialSchema({
  transparentTo: v.picklist(['rules', 'everything']),
  valueOptions: options,
  flagPattern: pattern,
  operandCount: v.number(),
  scriptOption: option,
});

const SCHEMAS = {
  'auto-mode-ignored.json': v.objectWithRest({ subcommands: createRecordSchema(words) }, words),
  'file-arguments.json': createRecordSchema(fileProgram),
  'outside-reads.json': v.objectWithRest({ interpreterPattern: pattern, codeOptionPattern: pattern }, words),
  'powershell.json': v.strictObject({ aliases: createRecordSchema(word), readOnly: words }),
  'read-only.json': v.objectWithRest(
    { byPattern: createRecordSchema(pattern), byOption: createRecordSchema(readOnlyUsage) },
    words,
  ),
  'restrictions.json': v.objectWithRest(
    { unanalyzableArguments: createRecordSchema(v.strictObject({ pattern, reasonCode: word })) },
    words,
  ),
  'variables.json': createRecordSchema(words),
  'wrappers.json': createRecordSchema(wrapper),
};

it.each(readdirSync(DATA_DIRECTORY))('rules/shell/%s matches its schema', (name) => {
  const { issues = [] } = v.safeParse(SCHEMAS[name], readData(name));
  expect(issues.map((issue) => `${v.getDotPath(issue)}: ${issue.message}`)).toEqual([]);
});
