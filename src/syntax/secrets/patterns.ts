import tokens from '../../../rules/tokens.json' with { type: 'json' };
import { lazy } from '../../util/cache.ts';

export type SecretKind =
  | 'github-token'
  | 'gitlab-token'
  | 'anthropic-key'
  | 'stripe-key'
  | 'slack-token'
  | 'aws-key'
  | 'google-credential'
  | 'registry-token'
  | 'jwt'
  | 'api-key'
  | 'private-key'
  | 'url-password'
  | 'url-token'
  | 'url-key'
  | 'webhook-url'
  | 'authorization-header'
  | 'cookie'
  | 'password'
  | 'password-or-token'
  | 'key-or-token';

/** Detects one syntax for a credential. */
export interface SecretPattern {
  kind: SecretKind;
  /** Lowercase substrings; every match contains one. The pattern is compiled only for a text that has one. */
  keywords: readonly string[];
  /** A match ends with its only capture group, the credential. The text before that group is the prefix. */
  getRegExp: () => RegExp;
  /** Distinguishes a credential from an ordinary word, where the prefix does not. */
  isSecretValue?: (value: string) => boolean;
  /** Whether a masked value has enough confidence to be reported. The default is true. */
  isReportable?: (value: string) => boolean;
}

/** Replaces JSON's `\"` in the searched text, so that it closes neither a JSON string nor a single-quoted one. */
export const ESCAPED_QUOTE = '\x01';

const QUOTES = `"'${ESCAPED_QUOTE}`;
/** Backslashes precede a quote that is nested in another string. */
const QUOTE = String.raw`(?:\\{0,7}[${QUOTES}])`;
const QUOTED = [...QUOTES]
  .map((quote) => String.raw`(?<=${quote})[^\s${quote},)\]}](?:[^${quote}\n]{0,4000}?)(?=\\{0,7}${quote})`)
  .join('|');
const UNQUOTED = String.raw`(?:[^\s${QUOTES}\x60;&|,()\\]|\\{1,3}[!#$&;|*?@]|,(?=\w)(?![\w.-]{1,99}[=(])){1,4000}`;
/** Several spaces before a value are what remains of a line continuation. */
const VALUE = `(?:(?<= ) {2,40})?${QUOTE}?(${QUOTED}|${UNQUOTED})`;
const SECRET_WORD =
  '(?:pass(?:word|wd|phrase)|_(?:pass|pwd|pw|pat)|-pass|secret|token|(?:api|access|secret|private|master)[_-]?key)';
const SECRET_KEYWORDS = ['passw', 'passp', '_pass', '-pass', '_pw', '_pat', 'secret', 'token', 'key'];
/** Names that also have harmless uses, such as `pass=2`. */
const AMBIGUOUS_WORD = String.raw`(?:(?<!by|com)pass(?:code)?|pwd|\bpw|(?:_|cli|basic-?)auth|(?:account|app|auth|admin|client|encryption|licen[cs]e|signing|subscription)[_-]?key)`;
/** Names that mostly have harmless uses, such as `SORT_KEY`. */
const GENERIC_WORD = '(?:[_-]pin|credentials?|[_?&]key)';
const AMBIGUOUS_KEYWORDS = ['pass', 'pw', '_pin', '-pin', 'auth', 'credential', 'key'];
/** The rest of a name such as `PASSWORD_PROD`, unless it denotes metadata, as in `TOKEN_URL`. */
const NAME_SUFFIX = String.raw`(?:\d{1,3}|_\w{1,30}(?<!file|path|dir|url|uri|endpoint|name|id|arn|type|header|env|var|command|cmd|helper|ms|ttl|seconds|limit|length|count|budget|size|expiry))`;
const ENVIRONMENT_SUFFIX = String.raw`(?:_?\d{1,3}|_(?:prod(?:uction)?|live|staging|dev|test|value))`;
const KEY_WORD = '(?:key|auth|credentials?|signature|[&?]sig|cookie|session(?:id)?)';
const KEY_KEYWORDS = ['auth', 'credential', 'signature', 'sig=', 'cookie', 'session'];
const SEPARATOR = String.raw`${QUOTE}?[ \t]{0,9}[:=][ \t]{0,9}`;
const ASSIGNMENT = String.raw`(?:=|${QUOTE}:\s{0,9}(?=${QUOTE})| ?(?:=>?|:) ?(?=${QUOTE}\w))`;
/** In a command line, or in a JSON or YAML list of arguments. */
const NEXT_ARGUMENT = String.raw`(?:[ \t]{1,9}|${QUOTE},\s{0,99}(?=${QUOTE})|${QUOTE}?\r?\n[ \t]{0,40}- )`;
const INTERVENING_ARGUMENTS = String.raw`\b[^\n|;&]{0,200}? `;
const PRINT_COMMAND = String.raw`(?:echo(?: -n)?|printf(?: ${QUOTE}?%s(?:\\n)?${QUOTE}?)?) `;
const URL_CHARACTER = String.raw`[^\s${QUOTES}]`;

export const isPlainWords = (value: string): boolean => /^[a-z]{1,15}(?:[-_. ][a-z]{1,15})*$/i.test(value);

const isHighEntropy = (value: string) =>
  value.length >= 16 && /^[\w+/=.-]+$/.test(value) && /\d/.test(value) && /[a-z\d]{12}/i.test(value);

const isToken = (value: string) =>
  /[a-z\d]{16}/i.test(value) || (value.length > 24 && /\d/.test(value) && /[A-Z]|\d{6}/.test(value));

export const isPasswordLike = (value: string): boolean =>
  /^\S{8,}$/.test(value) &&
  /[a-z]/i.test(value) &&
  /[\d!#%^@]/.test(value) &&
  !/^[a-z\d]+(?:[-_./:][a-z\d]+)+$/.test(value);

/** For a pattern whose prefix also precedes harmless values. */
const reportIfPasswordLike = (pattern: SecretPattern): SecretPattern => ({ ...pattern, isReportable: isPasswordLike });
const markLowConfidence = (pattern: SecretPattern): SecretPattern => ({ ...pattern, isReportable: () => false });

function createPattern(
  kind: SecretKind,
  keywords: SecretPattern['keywords'],
  source: string,
  isSecretValue?: SecretPattern['isSecretValue'],
): SecretPattern {
  return { kind, keywords, isSecretValue, getRegExp: lazy(() => new RegExp(source, 'gi')) };
}

function createTokenPattern([kind, prefixes]: [SecretKind, string[]]): SecretPattern {
  const start = prefixes.map((prefix) => prefix.replaceAll('.', '\\.')).join('|');
  const source = String.raw`(?<![A-Za-z\d])((?:${start})[\w-]{16,4000}(?:\.[\w-]{6,4000}){0,2}(?:[+/][\w+/]{20,4000}={0,2})?)`;
  const keywords = prefixes.map((prefix) => prefix.toLowerCase());
  return { kind, keywords, isSecretValue: isToken, getRegExp: lazy(() => new RegExp(source, 'g')) };
}

const createUrlPatterns = (): SecretPattern[] => [
  createPattern('url-password', ['@'], String.raw`://[^\s:/@${QUOTES}]{0,99}:([^\s/${QUOTES}]{1,999})(?=@)`),
  // The user name may be an email address and the password may contain `/`. Digits before a `/` are a port.
  reportIfPasswordLike(
    createPattern(
      'url-password',
      ['@'],
      String.raw`://(?!git@)[^\s:/[${QUOTES}]{0,99}:(?!(?:\d{1,5}|\*|\$\{?\w+\}?)[/?,])((?:(?!@[\w.:-]{1,99}/)${URL_CHARACTER}){1,200})(?=@[\w$[])`,
    ),
  ),
  createPattern('url-password', ['@tcp('], String.raw`\w:([^\s:${QUOTES}]{1,200})(?=@tcp\()`),
  createPattern('url-token', ['@'], String.raw`://([\w-]{20,999})(?=@|:[\w-]{0,99}@)`, isHighEntropy),
  createPattern(
    'webhook-url',
    ['slack.com', 'discord', 'telegram.org', 'office.com', 'zapier.com'],
    String.raw`(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/|telegram\.org/bot|office\.com/webhookb2/|zapier\.com/hooks/catch/)([\w/:@-]{12,999})`,
    (value) => value.length >= 20 || /\d/.test(value),
  ),
  // Hosted MCP servers take their key as any path segment or query value.
  markLowConfidence(
    createPattern(
      'url-key',
      ['://'],
      String.raw`[/=](?=[\w%+~-]{16})(?<=://${URL_CHARACTER}{1,300})(?:(?<=(?:url${SEPARATOR}|mcp)${QUOTE}?${URL_CHARACTER}{1,300})|(?=${URL_CHARACTER}{1,300}/(?:mcp|sse)\b))([\w%+~-]{16,4000}={0,2})`,
      (value) => /\d/.test(value) && /[a-z\d]{12}/i.test(value),
    ),
  ),
];

const createHeaderPatterns = (): SecretPattern[] => [
  createPattern(
    'authorization-header',
    ['authorization'],
    `authorization${SEPARATOR}${QUOTE}?[a-z-]{3,12} ${VALUE}`,
    (value) => !/^[a-z]{1,11}\W?$/.test(value),
  ),
  createPattern(
    'authorization-header',
    ['authorization', 'bearer '],
    `(?:bearer |authorization${SEPARATOR})${VALUE}`,
    (value) => /^\S{8,}$/.test(value) && !isPlainWords(value.replace(/\.$/, '')),
  ),
  markLowConfidence(
    createPattern(
      'authorization-header',
      ['-key', '-token', '-auth', '-secret', '-passw', 'apikey'],
      `(?:-H|--header)[ =]${QUOTE}?[a-z-]{0,40}(?:key|token|auth|secret|password): ?${VALUE}`,
    ),
  ),
  markLowConfidence(
    createPattern(
      'cookie',
      ['cookie', ' -b '],
      String.raw`(?:cookie${SEPARATOR}|curl${INTERVENING_ARGUMENTS}(?:-b|--cookie) )${QUOTE}?([\w.-]{1,99}=[^\n\\)${QUOTES}]{1,4000})`,
    ),
  ),
];

const createAssignmentPatterns = (): SecretPattern[] => [
  createPattern(
    'password-or-token',
    SECRET_KEYWORDS,
    String.raw`(?:${SECRET_WORD}(?:=|${QUOTE}:\s{0,9}(?=${QUOTE}))|--[\w-]{0,30}${SECRET_WORD}${NEXT_ARGUMENT})${VALUE}`,
  ),
  createPattern(
    'password-or-token',
    SECRET_KEYWORDS,
    String.raw`${SECRET_WORD}${QUOTE}? ?[:=][ \t]{1,9}${VALUE}`,
    (value) => !/\s|^[a-z]{0,15}\W?$/i.test(value),
  ),
  createPattern(
    'key-or-token',
    [...SECRET_KEYWORDS, ...KEY_KEYWORDS],
    `(?:(?:${SECRET_WORD}|secret_key_base|${KEY_WORD})${SEPARATOR}|(?:${SECRET_WORD}|-${KEY_WORD})${NEXT_ARGUMENT})${VALUE}`,
    isHighEntropy,
  ),
  reportIfPasswordLike(
    createPattern(
      'password-or-token',
      [...SECRET_KEYWORDS, ...AMBIGUOUS_KEYWORDS],
      String.raw`(?:(?:${SECRET_WORD}${ENVIRONMENT_SUFFIX}?|${AMBIGUOUS_WORD})${ASSIGNMENT}|(?<![\w-])-{1,2}(?:${SECRET_WORD}|pwd?|(?:store|key|require)pass)${NEXT_ARGUMENT})${VALUE}`,
    ),
  ),
  markLowConfidence(
    createPattern(
      'key-or-token',
      [...SECRET_KEYWORDS, ...AMBIGUOUS_KEYWORDS, '-creds'],
      `(?:(?:${SECRET_WORD}${NAME_SUFFIX}|${GENERIC_WORD})${ASSIGNMENT}|--(?:auth|creds)${NEXT_ARGUMENT})${VALUE}`,
    ),
  ),
  // A YAML member on its own line, unlike the same words in a sentence.
  markLowConfidence(
    createPattern(
      'password-or-token',
      [...SECRET_KEYWORDS, ...AMBIGUOUS_KEYWORDS],
      String.raw`(?:${SECRET_WORD}${NAME_SUFFIX}?|${AMBIGUOUS_WORD}|${GENERIC_WORD}):(?<=(?:^|\n)[ \t-]{0,40}[\w-]{1,80}:)[ \t]{1,9}(?:[|>]-?\s{1,40})?([^\s${QUOTES}](?:[^\r\n]{0,4000}\S)?)`,
    ),
  ),
  // The default in `${NAME:-default}` is a literal.
  reportIfPasswordLike(
    createPattern(
      'password-or-token',
      [':-'],
      String.raw`(?:${SECRET_WORD}${ASSIGNMENT}${QUOTE}?\$\{\w{1,99}|${SECRET_WORD}):-([^\s}]{1,999})(?=\})`,
    ),
  ),
  reportIfPasswordLike(
    createPattern('password-or-token', SECRET_KEYWORDS, String.raw`<\w{0,30}${SECRET_WORD}>([^\s<]{1,999})(?=</)`),
  ),
  markLowConfidence(
    createPattern(
      'key-or-token',
      ['"env"', '"headers"'],
      String.raw`"[\w-]{0,60}[_-]\w{1,60}":\s{0,9}"([\w+/=.-]{20,999})(?=")`,
      isHighEntropy,
    ),
  ),
];

/** Commands that take a password argument: their keywords, and the pattern that precedes the argument. */
const PASSWORD_ARGUMENTS: [keywords: string[], prefix: string][] = [
  [['gh secret'], `gh secret set${INTERVENING_ARGUMENTS}(?:--body[ =]|-b ?)`],
  [
    ['az '],
    `az (?:keyvault secret set${INTERVENING_ARGUMENTS}--value|storage${INTERVENING_ARGUMENTS}--account-key)[ =]`,
  ],
  [['aws '], `aws secretsmanager${INTERVENING_ARGUMENTS}--secret-string[ =]`],
  [
    ['set ', 'config ', 'setx '],
    String.raw`(?:\bsetx?|config) (?:--?\w{1,20} )?${QUOTE}?[\w./:@-]{0,99}(?:${SECRET_WORD}|_auth)${QUOTE}? `,
  ],
  [['authtoken', 'vault login'], '(?:ngrok (?:config add-)?authtoken|vault login) '],
  [
    ['mongo', ' login', 'bcp '],
    `(?:mongo(?:dump|restore|export|import)?|(?:oc|cf|registry|skopeo|oras) login|bcp)${INTERVENING_ARGUMENTS}-p `,
  ],
  [['sshpass'], 'sshpass -p'],
  [['ldap'], `ldap(?:search|add|modify|delete|whoami)${INTERVENING_ARGUMENTS}-w `],
  [
    ['mosquitto_', 'zip '],
    String.raw`(?:mosquitto_[ps]ub|(?:un)?zip(?! -p \S+\.(?:zip|jar|whl)))${INTERVENING_ARGUMENTS}-P (?!\S+\.\w{3,5}\s)`,
  ],
  [['7z '], `7z${INTERVENING_ARGUMENTS}-p`],
  [['htpasswd'], String.raw`htpasswd -[a-z]{0,4}b[a-z]{0,4} (?:[^\s|;&)]{1,99} ){1,2}`],
  [['pass:'], '(?:-pass(?:in|out|word)?) pass:'],
  [['openssl'], `openssl (?:enc|aes[a-z0-9-]*)${INTERVENING_ARGUMENTS}-k `],
  [
    ['identified', 'password '],
    String.raw`(?:identified (?:with \w{1,40} )?by|(?:user|role)${INTERVENING_ARGUMENTS}password) (?=${QUOTE})`,
  ],
  [['securestring'], 'ConvertTo-SecureString (?:-String )?'],
  [
    ['--proxy-user', 'http', 'xh ', 'lftp'],
    String.raw`(?:--proxy-user|(?<![\w/-])(?:https?|xh)(?= )${INTERVENING_ARGUMENTS}(?:-a|--auth)|lftp -u)[ =]${QUOTE}?[^\s:,${QUOTES}]{1,99}[:,]`,
  ],
  [['smbclient'], String.raw`smbclient${INTERVENING_ARGUMENTS}-U ?${QUOTE}?[^\s%]{1,99}%`],
  [['machine '], String.raw`machine \S{1,99} login \S{1,99} password `],
];

const createCommandPatterns = (): SecretPattern[] => [
  createPattern(
    'password',
    ['curl '],
    String.raw`curl${INTERVENING_ARGUMENTS}(?:-[a-z]{0,5}u|--user)[ =]?(?:[${QUOTES}][^\s:${QUOTES}]{0,99}:(?=[^\s${QUOTES}])(?!//)|[^\s:${QUOTES}]{0,99}:(?!//))${VALUE}`,
  ),
  reportIfPasswordLike(
    createPattern(
      'password',
      ['curl '],
      String.raw`curl${INTERVENING_ARGUMENTS}(?:-[a-z]{0,5}u|--user)[ =]?[${QUOTES}][^\s:${QUOTES}]{0,99}:(?!//)([^\n${QUOTES}]{1,200}?)(?=\\{0,7}[${QUOTES}])`,
    ),
  ),
  // Many APIs take the key as the user name, with an empty or a dummy password.
  reportIfPasswordLike(
    createPattern(
      'api-key',
      ['curl '],
      String.raw`curl${INTERVENING_ARGUMENTS}(?:-[a-z]{0,5}u|--user)[ =]?${QUOTE}?([^\s:${QUOTES}]{8,999})(?=:(?:x|api_token|x-oauth-basic)?(?:[\s)\\${QUOTES}]|:\*|$))`,
      (value) => !isPlainWords(value) && !/@.*\./.test(value),
    ),
  ),
  createPattern(
    'password',
    ['mysql', 'mariadb'],
    String.raw`(?:mysql\w{0,5}|mariadb)${INTERVENING_ARGUMENTS}-p(?!\d{1,5}\b)${VALUE}`,
  ),
  createPattern(
    'password',
    ['sshpass', ' login', 'mongosh', 'sqlcmd', 'redis-cli'],
    `(?:(?:sshpass|(?:docker|podman|az) login|mongosh|sqlcmd)${INTERVENING_ARGUMENTS}-p|redis-cli${INTERVENING_ARGUMENTS}-a) ${VALUE}`,
    (value) => !/^\d{1,5}$/.test(value),
  ),
  createPattern(
    'password',
    ['sudo -s', '-stdin', '--with-'],
    String.raw`echo ${VALUE}(?=${QUOTE}? ?\| ?(?:sudo -S|[^\n|]{0,99}--(?:password-stdin|with-token)))`,
  ),
  reportIfPasswordLike(
    createPattern('api-key', ['apikeyhelper'], `apiKeyHelper${SEPARATOR}${QUOTE}?${PRINT_COMMAND}${VALUE}`),
  ),
  // A script that prints a key for `apiKeyHelper`.
  markLowConfidence(
    createPattern(
      'key-or-token',
      ['echo ', 'printf '],
      String.raw`(?<![^\n])[ \t]{0,40}${PRINT_COMMAND}${VALUE}`,
      isHighEntropy,
    ),
  ),
  reportIfPasswordLike(
    createPattern(
      'password-or-token',
      ['echo ', 'printf '],
      String.raw`${PRINT_COMMAND}${VALUE}(?=${QUOTE}? ?\| ?(?:sudo -S|chpasswd|[^\n|]{0,99}(?:--password-stdin|--with-token|secrets? (?:set|put|create)|vercel env add)))`,
    ),
  ),
  reportIfPasswordLike(
    createPattern(
      'password-or-token',
      ['<<<'],
      `(?:sudo -S|--password-stdin|--with-token)[^\\n|;&]{0,99}<<< ?${VALUE}`,
    ),
  ),
  // These stores also hold ordinary configuration.
  markLowConfidence(
    createPattern(
      'password-or-token',
      ['put-parameter'],
      `ssm put-parameter${INTERVENING_ARGUMENTS}--value[ =]${VALUE}`,
    ),
  ),
  markLowConfidence(
    createPattern(
      'password-or-token',
      ['--from-literal'],
      String.raw`--from-literal[ =](?<=create secret [^\n|;&]{1,400})${QUOTE}?[\w.-]{1,99}=${VALUE}`,
    ),
  ),
  ...PASSWORD_ARGUMENTS.map(([keywords, prefix]) =>
    reportIfPasswordLike(createPattern('password-or-token', keywords, prefix + VALUE)),
  ),
];

/** In descending specificity. */
export const getSecretPatterns = lazy((): SecretPattern[] => [
  ...(Object.entries(tokens) as [SecretKind, string[]][]).map(createTokenPattern),
  createPattern(
    'private-key',
    ['-----'],
    String.raw`PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){0,9}((?:[\w+/=\s]|\\n){40,9000})`,
  ),
  ...createUrlPatterns(),
  ...createHeaderPatterns(),
  ...createAssignmentPatterns(),
  ...createCommandPatterns(),
]);
