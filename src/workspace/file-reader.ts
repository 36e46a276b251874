import { formatPathLabel, type ProjectEnvironment } from '../engine/environment.ts';
import type { Source } from '../engine/rule.ts';
import type { DirectoryEntry, Host } from '../host/host.ts';
import { hasSameRealName, type ReadOptions, readSourceFile, wrapReadError } from '../host/read.ts';
import type { DiagnosticData } from '../syntax/diagnostic.ts';
import type { DocumentNode } from '../syntax/document.ts';
import { type JsonDocument, parseJson } from '../syntax/json/parse.ts';
import type { Secret } from '../syntax/secrets/scan.ts';
import type { SourceFile } from '../syntax/span.ts';
import { memoize } from '../util/cache.ts';
import { AuditError } from '../util/error.ts';
import { enforceLimit } from '../util/limits.ts';
import { FileCache } from './file-cache.ts';
import type { DiscoveredFile, UnexaminedPath, UnexaminedReason } from './types.ts';

const hasTopLevelKey = ({ tree }: JsonDocument, quotedKeyPrefix: string): boolean =>
  [...(tree?.members?.keys() ?? [])].some((key) => `"${key}"`.startsWith(quotedKeyPrefix));

/** The file access of one load. It enforces the input limits, and records file statuses and secrets. */
export class WorkspaceFileReader {
  readonly files: DiscoveredFile[] = [];
  readonly notExamined: UnexaminedPath[] = [];
  readonly secrets: Secret[] = [];
  readonly keyFiles: string[] = [];
  readonly #listings = new Map<string, DirectoryEntry[]>();
  readonly #documents = new Map<string, { tree?: DocumentNode }>();
  #totalSize = 0;
  #entryCount = 0;

  constructor(
    readonly host: Host,
    readonly environment: ProjectEnvironment,
    readonly sources: readonly Source[],
    /** The root of the repository's main checkout, which shares some files with its worktrees. */
    readonly mainCheckout: string,
    readonly cache = new FileCache(),
  ) {}

  read(path: string, options?: ReadOptions): SourceFile | undefined {
    const file = readSourceFile(this.host, this.environment, path, options);
    if (!file) return undefined;
    this.#totalSize += file.text.length;
    enforceLimit('totalSize', this.#totalSize, file.label);
    return file;
  }

  /** Invalid JSON has no `tree`. A top-level key with `quotedKeyPrefix` identifies a symlink's target as relevant. */
  readJson(path: string, kind: DiscoveredFile['kind'], quotedKeyPrefix: string): { tree?: DocumentNode } | undefined {
    const parseJsonOnce = memoize(parseJson);
    const isExpectedContent = (file: SourceFile) =>
      (/^\s*[{/]/.test(file.text) && hasTopLevelKey(parseJsonOnce(file), quotedKeyPrefix)) ||
      hasSameRealName(this.environment, path);
    const file = this.#documents.has(path) ? undefined : this.read(path, { isExpectedContent });
    if (file) {
      const { tree, diagnostics } = parseJsonOnce(file);
      this.collectSecrets(file);
      this.recordFile(file, kind, diagnostics[0]);
      this.#documents.set(path, diagnostics.length === 0 ? { tree } : {});
    }
    return this.#documents.get(path);
  }

  getPathKind(path: string) {
    return wrapReadError(formatPathLabel(this.environment, path), () => this.host.stat(path))?.kind;
  }

  /** Returns the entries in name order, or none if `directory` does not exist. */
  list(directory: string): DirectoryEntry[] {
    const cached = this.#listings.get(directory);
    if (cached) return cached;
    const label = formatPathLabel(this.environment, directory);
    const entries = wrapReadError(label, () => this.host.list(directory)) ?? [];
    this.#entryCount += entries.length;
    enforceLimit('entries', this.#entryCount, label);
    this.#listings.set(directory, entries);
    return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** Returns the names of the subdirectories, including symlinks to directories. */
  listSubdirectories(directory: string): string[] {
    return this.list(directory).flatMap(({ name, kind }) =>
      kind === 'folder' || (kind === 'link' && this.getPathKind(`${directory}/${name}`) === 'folder') ? name : [],
    );
  }

  /** Returns the sorted paths of the files under `root` whose names match `namePattern`. */
  findFiles(root: string, namePattern: RegExp): string[] {
    if (this.list(root).length === 0) return [];
    const paths: string[] = [];
    const directories = new Map([[this.environment.realPath(root), root]]);
    for (const directory of directories.values()) {
      const subdirectories = new Set(this.listSubdirectories(directory));
      for (const { name } of this.list(directory)) {
        const path = `${directory}/${name}`;
        const realPath = subdirectories.has(name) && this.environment.realPath(path);
        if (realPath && !directories.has(realPath)) directories.set(realPath, path);
        else if (!realPath && namePattern.test(name)) paths.push(path);
      }
    }
    return paths.sort();
  }

  /** Runs an optional `read`. If it fails, `path` is recorded as not examined. */
  tryRead<Value>(path: string, read: () => Value): Value | undefined {
    try {
      return wrapReadError(formatPathLabel(this.environment, path), read);
    } catch (error) {
      if (!(error instanceof AuditError)) throw error;
      this.recordNotExamined(path, { code: 'read-error', errorMessage: error.message });
      return undefined;
    }
  }

  recordNotExamined(path: string, reason: UnexaminedReason): void {
    this.notExamined.push({ file: formatPathLabel(this.environment, path), ...reason });
  }

  recordFile({ label }: SourceFile, kind: DiscoveredFile['kind'], skipReason?: DiagnosticData): void {
    this.files.push({ file: label, kind, skipReason });
  }

  /** Must be called for all text that a report may quote. */
  collectSecrets(file: SourceFile, length?: number): void {
    for (const secret of this.cache.findSecrets(file, length)) this.secrets.push(secret);
  }
}
