import * as v from 'valibot';
import { type ProjectEnvironment, toAbsolutePath } from '../engine/environment.ts';
import type { Host } from '../host/host.ts';
import { hasSameRealName, readSourceFile } from '../host/read.ts';
import { formatDiagnostic } from '../messages/diagnostics.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import { type DocumentNode, type PropertyNode, toPlainValue } from '../syntax/document.ts';
import { parseJson } from '../syntax/json/parse.ts';
import { createSecretRedactor, findSecrets } from '../syntax/secrets/scan.ts';
import { getLocation, type SourceFile, type Span } from '../syntax/span.ts';
import { findClosestName } from '../util/edit-distance.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';

const FORMAT_VERSION = 1;

type KeyPath = (string | number)[];
type Issue = v.BaseIssue<unknown>;

/** The fields through which a valibot schema refers to its child schemas. */
interface SchemaNode {
  wrapped?: SchemaNode;
  entries?: Record<string, SchemaNode>;
  item?: SchemaNode;
  value?: SchemaNode;
}

const TYPE_NAMES: Record<string, string> = {
  string: 'a string',
  number: 'a number',
  array: 'a list',
  record: 'an object',
  strict_object: 'an object',
  object: 'an object',
};

export function createConfigError(span: Span, message: string): AuditError {
  const { file, line, column } = getLocation(span);
  return new AuditError(`${file}:${line}:${column}: ${createSecretRedactor(findSecrets(span.file))(message)}`);
}

function getSchemaKeys(schema: SchemaNode, path: KeyPath): string[] {
  const unwrap = (node?: SchemaNode) => node?.wrapped ?? node;
  const target = path.reduce<SchemaNode | undefined>(
    (node, key) => unwrap(node?.entries?.[key] ?? node?.item ?? node?.value),
    schema,
  );
  return Object.keys(target?.entries ?? {}).filter((key) => key !== '$schema');
}

const isUnknownKey = (issue: Issue) => issue.type === 'strict_object' && issue.expected === 'never';
const getIssuePath = (issue: Issue): KeyPath => issue.path?.map(({ key }) => key as string | number) ?? [];

function describeIssue(issue: Issue, schema: SchemaNode): string {
  const path = getIssuePath(issue);
  const key = path.findLast((step) => typeof step === 'string');
  const name =
    key === undefined ? 'the file' : `${key === path.at(-1) ? '' : 'each entry of '}${formatInlineCode(key)}`;
  if (isUnknownKey(issue))
    return `unknown key ${name}. ${formatNameHint(String(key), getSchemaKeys(schema, path.slice(0, -1)))}`;
  if (issue.input === undefined) return `${name} is missing.`;
  if (issue.type === 'picklist') {
    const knownValues = issue.expected?.match(/[\w-]+/g) ?? [];
    return `${name} cannot be ${formatInlineCode(JSON.stringify(issue.input))}. ${formatNameHint(String(issue.input), knownValues)}`;
  }
  const type = TYPE_NAMES[issue.type];
  return type ? `${name} must be ${type}.` : `${name} ${issue.message}.`;
}

/** JSON keeps only the last of two equal keys, which would silently drop part of a config. */
function rejectDuplicateKeys({ items, members }: DocumentNode): void {
  for (const [key, { overrides, keySpan }] of members ?? []) {
    if (overrides) throw createConfigError(keySpan, `${formatInlineCode(key)} appears twice. Merge the two.`);
  }
  for (const child of items ?? members?.values() ?? []) rejectDuplicateKeys(child);
}

function rejectNewerVersion({ members }: DocumentNode): void {
  const { value, span } = members?.get('version') ?? {};
  if (span && typeof value === 'number' && value > FORMAT_VERSION) {
    throw createConfigError(
      span,
      `this is format version ${value}, and this release reads ${FORMAT_VERSION}. Upgrade perm-audit.`,
    );
  }
}

/** Returns the span of the key and value at a path, or of their nearest existing ancestor. */
function findSpan(tree: DocumentNode | PropertyNode, [step, ...rest]: KeyPath): Span {
  const child = typeof step === 'number' ? tree.items?.[step] : step !== undefined && tree.members?.get(step);
  if (child) return findSpan(child, rest);
  const { file, offset, length } = tree.span;
  const start = 'keySpan' in tree ? tree.keySpan.offset : offset;
  return { file, offset: start, length: offset + length - start };
}

/** Parses a config or baseline `file` with `schema`, and throws at the first error. A blank file is an empty object. */
export function parseConfigFile<Schema extends v.GenericSchema>(file: SourceFile, schema: Schema) {
  const { tree = { span: { file, offset: 0, length: 0 }, members: new Map() }, diagnostics } = parseJson(file);
  if (diagnostics[0])
    throw createConfigError(diagnostics[0].span, `this is not valid JSON: it has ${formatDiagnostic(diagnostics[0])}.`);
  if (!tree.members) throw createConfigError(tree.span, 'the file must contain an object.');
  rejectNewerVersion(tree);
  rejectDuplicateKeys(tree);
  const getSpan = (...path: KeyPath) => findSpan(tree, path);
  const result = v.safeParse(schema, toPlainValue(tree));
  if (result.success) return { value: result.output, tree, getSpan };
  const issue = result.issues.find(isUnknownKey) ?? result.issues[0];
  throw createConfigError(getSpan(...getIssuePath(issue)), describeIssue(issue, schema as SchemaNode));
}

const TOP_LEVEL_KEYS = [
  'require',
  'hazards',
  'severity',
  'expect',
  'ignore',
  'items',
  'extends',
  'overridable',
  'settings',
  'allowed',
];

/** Whether most top-level keys are those of a config or a baseline. Other formats have `$schema` and `version` too. */
export function isLikelyConfigFile(file: SourceFile): boolean {
  const members = /^\s*\{/.test(file.text) ? parseJson(file).tree?.members : undefined;
  if (!members) return false;
  const version = members.get('version');
  if (version && typeof version.value !== 'number') return false;
  const keys = [...members.keys()].filter((key) => key !== '$schema' && key !== 'version');
  return keys.length === 0 || keys.filter((key) => findClosestName(key, TOP_LEVEL_KEYS)).length > keys.length / 2;
}

/** Reads the file at `rawPath`. If it is a symlink to an unrelated file, a placeholder replaces its text. */
export function readConfigFile(host: Host, environment: ProjectEnvironment, rawPath: string): SourceFile | undefined {
  const path = toAbsolutePath(host, rawPath);
  return readSourceFile(
    host,
    environment,
    path,
    hasSameRealName(environment, path) ? {} : { isExpectedContent: isLikelyConfigFile },
  );
}

export const createVersionSchema = () => v.literal(FORMAT_VERSION, `must be ${FORMAT_VERSION}`);
