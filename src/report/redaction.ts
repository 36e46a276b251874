import type { CheckContext } from '../checks/check.ts';
import type { EnvironmentData } from '../engine/environment.ts';
import { completeMasks, createSecretRedactor, findSecrets, type Secret } from '../syntax/secrets/scan.ts';
import { getLocation, type SourceFile, type Span } from '../syntax/span.ts';
import { lazy, memoize } from '../util/cache.ts';
import { unique } from '../util/collections.ts';
import { escapeRegExp } from '../util/text.ts';
import type { Workspace } from '../workspace/types.ts';
import type { Excerpt } from './json/finding-types.ts';

type TextTransform = (text: string) => string;
type HomeEnvironment = Pick<EnvironmentData, 'home' | 'platform'>;

/** Limits of an excerpt, in characters: before the span, within it, and after it. */
const MAX_PREFIX_LENGTH = 60;
const MAX_HIGHLIGHT_LENGTH = 200;
const MAX_SUFFIX_LENGTH = 60;
/** An excerpt is abbreviated with this many more characters on each side, because a truncated home would not match. */
const HOME_MARGIN = 256;

/** Returns a pattern for the home directory. On Windows it accepts both drive notations and both separators. */
function createHomePattern({ home, platform }: HomeEnvironment): string {
  if (platform !== 'win32') return escapeRegExp(home);
  const [drive, ...names] = home.split('/').slice(1).map(escapeRegExp);
  return [`(?:/${drive}|${drive}:)`, ...names].join('[\\\\/]{1,2}');
}

/** Matches the home directory in a text, with the extra slash of a rule's `//`. */
export const createHomeRegExp = (environment: HomeEnvironment): RegExp =>
  new RegExp(
    `(?<![\\w.~-])(?:(?<=\\()/)?${createHomePattern(environment)}(?![\\w-]|\\.\\w)`,
    environment.platform === 'win32' ? 'gi' : 'g',
  );

/**
 * Returns a function that replaces the home directory with `~`. At the start of one of `pathSpecifiers` it writes
 * `/<home>` instead, because `~` would change the anchor of the quoted rule.
 */
function createHomeAbbreviator(environment: HomeEnvironment, pathSpecifiers: () => Set<string>): TextTransform {
  if (environment.home === '/') return (text) => text;
  const isWindows = environment.platform === 'win32';
  const pattern = createHomeRegExp(environment);
  const getReplacement = (match: string, index: number, text: string) =>
    match === environment.home &&
    text[index - 1] === '(' &&
    pathSpecifiers().has(text.slice(index, text.indexOf(')', index)))
      ? '/<home>'
      : '~';
  return (text) => (isWindows || text.includes(environment.home) ? text.replace(pattern, getReplacement) : text);
}

/** Applies `transform` to every string in `value`, including object keys. Unchanged subtrees are not copied. */
export function mapStrings<Data>(value: Data, transform: TextTransform): Data;
export function mapStrings(value: unknown, transform: TextTransform): unknown {
  if (typeof value === 'string') return transform(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => mapStrings(item, transform));
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  const [keys, values] = [Object.keys(value), Object.values(value)];
  const newKeys = mapStrings(keys, transform);
  const newValues = mapStrings(values, transform);
  if (newKeys === keys && newValues === values) return value;
  return Object.fromEntries(newKeys.map((key, index) => [key, newValues[index]]));
}

/** Masks credentials and abbreviates the home directory in the output of one operation. */
export class Redactor {
  readonly #secrets: readonly Secret[];
  readonly #abbreviateHome: TextTransform;
  readonly #getMaskedText = memoize((file: SourceFile) => this.maskSecrets(file.text));
  /** Masks the credentials in a text, and preserves its length. */
  readonly maskSecrets: TextTransform;

  constructor(secrets: readonly Secret[], abbreviateHome: TextTransform) {
    this.#secrets = secrets;
    this.#abbreviateHome = abbreviateHome;
    this.maskSecrets = createSecretRedactor(secrets);
  }

  /** Returns a redactor that also masks `secrets`. */
  withSecrets(secrets: readonly Secret[]): Redactor {
    return secrets.length > 0 ? new Redactor([...this.#secrets, ...secrets], this.#abbreviateHome) : this;
  }

  /** Returns a redactor that also masks the credentials in `files`. */
  withFiles(files: readonly (SourceFile | undefined)[]): Redactor {
    return this.withSecrets(unique(files).flatMap((file) => (file ? findSecrets(file) : [])));
  }

  /** Redacts every string in `data`. Every result of the library passes through it. */
  readonly redact = <Data>(data: Data): Data =>
    mapStrings(data, (text) => this.#abbreviateHome(this.maskSecrets(text)));

  /** Redacts text that may be partly masked already: a stored fingerprint, or the `rule` of an ignore entry. */
  readonly redactPartlyMasked: TextTransform = (text) => this.redact(completeMasks(this.#secrets, text));

  /** Returns the redacted source line of `span`, truncated around it. */
  createExcerpt(span: Span): Excerpt {
    const prefixLength = Math.min(getLocation(span).column - 1, MAX_PREFIX_LENGTH + HOME_MARGIN);
    const spanLength = Math.min(span.length, MAX_HIGHLIGHT_LENGTH);
    // The whole file is masked first, because a truncated credential would no longer match.
    const window = this.#getMaskedText(span.file).slice(
      span.offset - prefixLength,
      span.offset + spanLength + MAX_SUFFIX_LENGTH + HOME_MARGIN,
    );
    const line = window.split('\n', 1)[0] as string;
    const abbreviated = this.#abbreviateHome(line);
    const mapOffset = (offset: number) =>
      abbreviated === line ? offset : this.#abbreviateHome(line.slice(0, offset)).length;
    const [start, end] = [mapOffset(prefixLength), mapOffset(prefixLength + spanLength)];
    const first = Math.min(start, mapOffset(Math.max(0, prefixLength - MAX_PREFIX_LENGTH)));
    const text = abbreviated.slice(first, mapOffset(prefixLength + spanLength + MAX_SUFFIX_LENGTH)).trimEnd();
    return { text, start: start - first, length: Math.max(0, Math.min(end, first + text.length) - start) };
  }
}

export function createRedactor({
  environment,
  settings,
  secrets,
}: Pick<Workspace, 'environment' | 'settings' | 'secrets'>): Redactor {
  const pathSpecifiers = lazy(() => {
    const rules = settings.flatMap((file) => file.rules).filter((rule) => !rule.commandPattern);
    return new Set(rules.flatMap(({ specifier }) => specifier ?? []));
  });
  return new Redactor(secrets, createHomeAbbreviator(environment, pathSpecifiers));
}

/** Redacts a message that can quote an argument, without a loaded workspace. */
export const redactMessage = (environment: HomeEnvironment, text: string): string =>
  new Redactor(
    findSecrets({ path: '', label: '', text }),
    createHomeAbbreviator(environment, () => new Set()),
  ).redact(text);

/** The input of the serializers that quote source text. */
export interface ReportContext extends CheckContext {
  redactor: Redactor;
}
