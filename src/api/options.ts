import * as v from 'valibot';
import { SEVERITIES } from '../config/severity.ts';
import { MODES, parseMode } from '../engine/modes.ts';
import { SOURCES } from '../engine/rule.ts';
import { VERDICTS } from '../engine/verdict.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode, formatList } from '../util/text.ts';

const HOST_METHODS = ['stat', 'list', 'readText', 'realPath'];

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const isHost = (value: unknown) => isObject(value) && HOST_METHODS.every((name) => typeof value[name] === 'function');

export const createEnumSchema = <const Name extends string>(names: readonly Name[]) =>
  v.picklist(names, formatList(names, { joiner: 'or' }));

function createEnumListSchema<const Name extends string>(names: readonly Name[]) {
  const expected = `a list of one or more of ${formatList(names)}`;
  return v.pipe(v.array(createEnumSchema(names), expected), v.nonEmpty(expected));
}

const STRING = v.string('a string');
const STRINGS = v.array(STRING, 'a list of strings');
const BOOLEAN = v.boolean('true or false');
const OBJECT = v.custom(isObject, 'an object');

/** The valid values of each argument and option, for the library and the command. A message completes "must be". */
export const SCHEMAS = {
  host: v.custom(isHost, 'a Host, such as memoryHost() returns'),
  dir: STRING,
  home: STRING,
  managed: STRING,
  untrusted: BOOLEAN,
  sources: createEnumListSchema(SOURCES),
  config: STRING,
  extends: STRINGS,
  claudeArgs: STRING,
  invocation: STRING,
  agent: STRING,
  mode: v.pipe(
    v.unknown(),
    v.transform((name) => parseMode(name) ?? name),
    createEnumSchema(MODES),
  ),
  failOn: createEnumSchema([...SEVERITIES, 'never']),
  baseline: STRING,
  accept: v.union([STRING, STRINGS], 'a digest or a list of digests'),
  matrix: BOOLEAN,
  onProgress: v.function('a function'),
  skill: STRING,
  expect: createEnumListSchema(VERDICTS),
  scope: createEnumSchema(['project', 'local', 'user']),
  suggestScope: createEnumSchema(['project', 'local', 'user', 'managed']),
  write: BOOLEAN,
  sandbox: BOOLEAN,
  transcripts: STRING,
  since: STRING,
  prune: BOOLEAN,

  options: OBJECT,
  dirs: STRINGS,
  calls: v.array(v.unknown(), 'a list of calls'),
  ref: STRING,
  hazard: STRING,

  cwd: STRING,
  platform: createEnumSchema(['linux', 'darwin', 'win32']),
  env: v.pipe(OBJECT, v.record(STRING, v.optional(STRING))),
  files: OBJECT,
  links: v.pipe(OBJECT, v.record(STRING, STRING)),
};

type ParameterName = keyof typeof SCHEMAS;

/** Returns `value` in its canonical form, or throws an `AuditError` that names the parameter and its valid values. */
export function parseArgument<Value>(
  name: ParameterName,
  value: Value,
  schema: v.GenericSchema = SCHEMAS[name],
): Value {
  const { success, output, issues } = v.safeParse(schema, value);
  if (success) return output as Value;
  const [{ path, message }] = issues;
  throw new AuditError(`${path ? 'each entry of ' : ''}${formatInlineCode(name)} must be ${message}.`);
}

/** Maps each option of a function to its schema, or to `true` for the schema of the same name. */
export type SupportedOptions<Options> = {
  [Name in keyof Required<Options>]: Name extends ParameterName ? true | v.GenericSchema : never;
};

/** Validates every entry of `options`; `undefined` is unset. */
export function parseOptions<Options extends object>(
  options: Options,
  supported: SupportedOptions<NoInfer<Options>>,
): Options {
  const entries = Object.entries(parseArgument('options', options)).map(([name, value]) => {
    if (!Object.hasOwn(supported, name)) {
      const names = Object.keys(supported);
      throw new AuditError(`unknown option ${formatInlineCode(name)}. ${formatNameHint(name, names, names.length)}`);
    }
    if (value === undefined) return [name, value];
    const schema: true | v.GenericSchema = supported[name as keyof Options];
    return [name, parseArgument(name as ParameterName, value, schema === true ? undefined : schema)];
  });
  return Object.fromEntries(entries);
}
