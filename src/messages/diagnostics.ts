import type { Diagnostic, DiagnosticData, JsonErrorCode, PlainDiagnosticCode } from '../syntax/diagnostic.ts';
import type { Schema } from '../syntax/schema-types.ts';
import type { SecretKind } from '../syntax/secrets/patterns.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { DiscoveredFile, FileStatus, NotExamined, UnexaminedPath } from '../workspace/types.ts';
import { formatUnknownValue } from './invocations.ts';

const DIAGNOSTIC_MESSAGES: Record<PlainDiagnosticCode, string> = {
  'malformed-number': 'a malformed number',
  'missing-key': 'a missing key',
  'missing-value': 'a missing value',
  'missing-colon': 'a missing colon',
  'missing-comma': 'a missing comma',
  'missing-closing-brace': 'a missing closing brace',
  'missing-closing-bracket': 'a missing closing bracket',
  'trailing-text': 'text after the closing brace',
  'trailing-comma': 'a trailing comma',
  comment: 'a comment',
  'unclosed-string': 'a string that is not closed on its line',
  'invalid-escape': 'a backslash that starts no JSON escape',
  'control-character': 'a tab or control character inside a string',
  'single-quotes': 'single quotes',
  'typographic-quotes': 'typographic quotes',
  'invisible-character': 'an invisible character, such as a no-break space',
  'code-fence': 'a Markdown code fence',
  'unquoted-word': 'a word without double quotes',
  'invalid-json': 'text that is not JSON',
  'invalid-encoding': 'UTF-16 or binary content, where UTF-8 is needed',
  'merge-conflict': 'a merge conflict',
  'missing-frontmatter': 'no frontmatter that starts on line 1',
  'unclosed-frontmatter': 'frontmatter that is never closed',
  'whitespace-before-frontmatter': 'blank space before its frontmatter',
  'cr-line-endings': 'lines that end in CR alone',
  'wrong-extension': 'an extension other than `.md`',
  'name-starts-with-hyphen': 'a name that starts with a hyphen',
  'name-contains-colon': 'a colon in its name',
  'hooks-without-event': 'hooks under no event',
  'plugin-only': 'been locked out by `strictPluginOnlyCustomization`',
  disabled: 'been switched off',
  'misnamed-file': 'a name or location that Claude Code does not read',
  'ignore-file': 'no meaning to Claude Code',
  'in-parent-directory': 'no effect when Claude Code starts in a subdirectory',
  'in-subdirectory': 'no effect unless Claude Code starts in its own directory',
};

const SECRET_KIND_NAMES: Record<SecretKind, string> = {
  'github-token': 'a GitHub token',
  'gitlab-token': 'a GitLab token',
  'anthropic-key': 'an Anthropic API key',
  'stripe-key': 'a Stripe key',
  'slack-token': 'a Slack token',
  'aws-key': 'an AWS access key',
  'google-credential': 'a Google credential',
  'registry-token': 'a package registry token',
  jwt: 'a JSON Web Token',
  'api-key': 'an API key',
  'private-key': 'a private key',
  'url-password': 'a password in a URL',
  'url-token': 'a token in a URL',
  'url-key': 'a key in a URL',
  'webhook-url': 'a webhook URL',
  'authorization-header': 'an authorization header',
  cookie: 'a cookie',
  password: 'a password',
  'password-or-token': 'a password or token',
  'key-or-token': 'a key or token',
};

const TYPE_NAMES = { array: 'a list', object: 'an object', string: 'a string' };

function formatSchema(schema: Schema): string {
  if (schema === 'boolean') return 'true or false';
  if (typeof schema === 'string') return schema === 'url' ? 'a URL' : `a ${schema}`;
  const { anyOf, values, items, keys, each, exclusiveMinimum, minimum, maximum, integer } = schema;
  const options = anyOf?.map(formatSchema) ?? values?.map(formatInlineCode);
  if (options) return formatList(options, { maxCount: 10, joiner: 'or' });
  if (items || keys || each) return TYPE_NAMES[items ? 'array' : 'object'];
  const bounds = Object.entries({ above: exclusiveMinimum, from: minimum, 'up to': maximum });
  return [integer ? 'a whole number' : 'a number', ...bounds.filter(([, bound]) => bound !== undefined).flat()].join(
    ' ',
  );
}

/** Returns a phrase that can follow "it has", such as "a trailing comma". */
export function formatDiagnostic(diagnostic: DiagnosticData): string {
  switch (diagnostic.code) {
    case 'invalid-yaml':
      return `frontmatter that is not YAML (${diagnostic.parserMessage})`;
    case 'file-too-large':
      return `more than the ${diagnostic.maxMegabytes} MB that Claude Code reads`;
    case 'name-too-long':
      return `a name of more than ${diagnostic.maxLength} characters`;
    case 'missing-field':
      return `no ${formatInlineCode(diagnostic.field)}`;
    case 'empty-field':
      return `an empty ${formatInlineCode(diagnostic.field)}`;
    case 'non-string-field':
      return `a ${formatInlineCode(diagnostic.field)} that YAML does not read as text`;
    case 'duplicate-name':
      return `the same name as ${diagnostic.winnerLabel}`;
    case 'misplaced-hook-event':
      return `${formatInlineCode(diagnostic.event)} outside the top-level \`hooks\` object`;
    case 'missing-property':
      return `no ${formatInlineCode(diagnostic.property)} in ${formatInlineCode(diagnostic.key)}`;
    case 'repeated-value':
      return `a repeated value for ${formatInlineCode(`${diagnostic.key}.${diagnostic.property}`)}`;
    case 'allow-rules-discarded':
      return `allow rules beside a ${formatInlineCode(diagnostic.invalidList)} list that cannot be read`;
    case 'type-mismatch': {
      const { actual, expected, key } = diagnostic;
      const value = actual.type === 'literal' ? formatInlineCode(actual.text) : TYPE_NAMES[actual.type];
      return key
        ? `${value} for ${formatInlineCode(key)}, which takes ${formatSchema(expected)}`
        : `${value} in place of an object`;
    }
    default:
      return DIAGNOSTIC_MESSAGES[diagnostic.code];
  }
}

export const formatSecretKind = (kind: SecretKind): string => SECRET_KIND_NAMES[kind];

export const formatFileStatus = ({ file, kind, skipReason }: DiscoveredFile): FileStatus =>
  skipReason ? { file, kind, read: false, why: `it has ${formatDiagnostic(skipReason)}` } : { file, kind, read: true };

function formatUnexaminedReason(path: UnexaminedPath): string {
  switch (path.code) {
    case 'read-error':
      return path.errorMessage;
    case 'git-error':
      return `it is unknown whether this file is committed: ${path.errorMessage}`;
    case 'outside-repository':
      return 'outside a git repository, it is unknown whether this file is committed';
    case 'missing-submodule':
      return 'it is a git submodule that is not checked out';
    case 'missing-plugin':
      return `it enables the plugin ${formatInlineCode(path.id)}, which is not installed in the audited sources`;
    case 'untrusted-plugin':
      return 'it is a plugin that loads once the directory is trusted';
    case 'flag-not-modeled':
      return `the effect of ${formatInlineCode(path.flag)} is not modeled`;
    case 'invocation-value':
      return `in ${formatInlineCode(path.id)}, line ${path.line}, ${formatUnknownValue(path.kind, path.value)}`;
    case 'remote-workflow':
      return `it calls ${formatInlineCode(path.name)}, which may run Claude Code and is in another repository`;
    case 'search-limit':
      return `the search for nested settings stopped here, after ${path.directoryCount} directories`;
  }
}

export const formatNotExamined = (path: UnexaminedPath): NotExamined => ({
  file: path.file,
  reason: formatUnexaminedReason(path),
});

/** These ids are stored in users' baselines. They resemble messages, but must never be reworded. */
const FROZEN_IDS: Partial<Record<Diagnostic['code'], string>> & Record<JsonErrorCode, string> = {
  'malformed-number': 'a malformed number',
  'missing-key': 'a missing key',
  'missing-value': 'a missing value',
  'missing-colon': 'a missing colon',
  'missing-comma': 'a missing comma',
  'missing-closing-brace': 'a missing closing brace',
  'missing-closing-bracket': 'a missing closing bracket',
  'trailing-text': 'text after the closing brace',
  'trailing-comma': 'a trailing comma',
  comment: 'a comment',
  'unclosed-string': 'a string that is not closed on its line',
  'invalid-escape': 'a backslash that starts no JSON escape',
  'control-character': 'a tab or control character inside a string',
  'single-quotes': 'single quotes',
  // Released baselines identify typographic quotes as `invalid-json`.
  'typographic-quotes': 'text that is not JSON',
  'invisible-character': 'an invisible character, such as a no-break space',
  'code-fence': 'a Markdown code fence',
  'unquoted-word': 'a word without double quotes',
  'invalid-json': 'text that is not JSON',
  'invalid-encoding': 'UTF-16 or binary content, where UTF-8 is needed',
  'merge-conflict': 'a merge conflict',
  'hooks-without-event': 'hooks under no event',
  'file-too-large': 'more than the 2 MB that Claude Code reads',
};
const FROZEN_TYPE_IDS = { array: 'a list', object: 'an object', string: 'a string' };

/** Returns the id of a settings file's diagnostic in a baseline fingerprint. */
export function getDiagnosticId(diagnostic: Diagnostic): string {
  if (diagnostic.key) return diagnostic.key;
  if (diagnostic.code === 'misplaced-hook-event') return `${diagnostic.event} outside the top-level hooks object`;
  if (diagnostic.code !== 'type-mismatch') return FROZEN_IDS[diagnostic.code] ?? diagnostic.code;
  const { actual } = diagnostic;
  return `${actual.type === 'literal' ? actual.text : FROZEN_TYPE_IDS[actual.type]} in place of an object`;
}
