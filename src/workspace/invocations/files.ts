import { posix } from 'node:path';
import type { DocumentNode } from '../../syntax/document.ts';
import { parseJson } from '../../syntax/json/parse.ts';
import type { Located, SourceFile } from '../../syntax/span.ts';
import { parseYaml } from '../../syntax/yaml/parse.ts';
import { memoize } from '../../util/cache.ts';
import { AuditError } from '../../util/error.ts';
import { getPathWithin } from '../../util/paths.ts';
import type { WorkspaceFileReader } from '../file-reader.ts';

/** The most steps and scripts that one search visits. Local actions and scripts can include each other many times. */
const MAX_VISITS = 20_000;
const MAX_DEPTH = 10;

/** Reads each file of the search once. A file that cannot be read or parsed is recorded as not examined. */
export class InvocationFiles {
  readonly root: string;
  #visitCount = 0;

  constructor(readonly reader: WorkspaceFileReader) {
    this.root = reader.environment.cwd;
  }

  readonly readText = memoize((path: string): SourceFile | undefined =>
    this.reader.tryRead(path, () => (this.reader.getPathKind(path) === 'file' ? this.reader.read(path) : undefined)),
  );

  /** Accepts comments and trailing commas, as `devcontainer.json` does. */
  readonly readJson = memoize((path: string) => this.#parseFile(path, (file) => parseJson(file).tree));

  readonly readYaml = memoize((path: string) =>
    this.#parseFile(path, (file) => parseYaml(file.text.replace(/^\uFEFF/, '\n'), file, (offset) => offset).tree),
  );

  #parseFile(path: string, parse: (file: SourceFile) => DocumentNode | undefined): DocumentNode | undefined {
    const file = this.readText(path);
    if (!file) return undefined;
    return this.reader.tryRead(path, () => {
      const tree = parse(file);
      if (tree?.members || /^(?:\s|#.*(?:\n|$))*$/.test(file.text.replaceAll('\r', ''))) return tree;
      throw new AuditError('it is not one valid mapping, so the runs of Claude Code in it are unknown');
    });
  }

  /** Whether the text of the file at `path` matches `pattern`. It is far cheaper than parsing the file. */
  containsPattern(path: string, pattern: RegExp): boolean {
    // A UTF-16 file must match too, so that its parse error is reported.
    return pattern.test(this.readText(path)?.text.replaceAll('\0', '') ?? '');
  }

  /** Returns the paths of the entries of `directory`, which is relative to the root. */
  listPaths(directory: string): string[] {
    const path = posix.join(this.root, directory);
    const entries = this.reader.tryRead(path, () => this.reader.list(path)) ?? [];
    return entries.map(({ name }) => `${path}/${name}`);
  }

  isProjectDirectory(path: string): boolean {
    const isInside = path !== '' && getPathWithin(this.root, path) !== undefined;
    return isInside && this.reader.tryRead(path, () => this.reader.getPathKind(path)) === 'folder';
  }

  /** Returns false if `depth` exceeds `MAX_DEPTH`, and records the file of `span` as not examined. */
  checkDepth({ span }: Pick<Located<unknown>, 'span'>, depth: number): boolean {
    if (depth <= MAX_DEPTH) return true;
    const errorMessage = `the search for runs of Claude Code stopped after ${MAX_DEPTH} levels of nesting`;
    this.reader.recordNotExamined(span.file.path, { code: 'read-error', errorMessage });
    return false;
  }

  /** Counts one visit. Returns false beyond `MAX_VISITS`, and records the first such visit as not examined. */
  consumeBudget({ span }: Pick<Located<unknown>, 'span'>): boolean {
    if (++this.#visitCount === MAX_VISITS + 1) {
      const errorMessage = `the search for runs of Claude Code stopped after ${MAX_VISITS} steps and scripts`;
      this.reader.recordNotExamined(span.file.path, { code: 'read-error', errorMessage });
    }
    return this.#visitCount <= MAX_VISITS;
  }
}
