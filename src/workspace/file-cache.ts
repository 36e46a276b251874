import { findSecrets, type Secret } from '../syntax/secrets/scan.ts';
import { parseShellSource, type ShellSource } from '../syntax/shell/script-commands.ts';
import type { SourceFile } from '../syntax/span.ts';
import { type Frontmatter, parseFrontmatter } from '../syntax/yaml/frontmatter.ts';
import { getOrCompute } from '../util/cache.ts';

export type MarkdownFile = Frontmatter & { file: SourceFile };

/**
 * Parsing results that the loads of one project share: its own, and one for each run that it starts. Each load still
 * reads the files, and a result is reused only for equal text.
 */
export class FileCache {
  readonly #markdownFiles = new Map<string, MarkdownFile>();
  readonly #shellSources = new Map<string, ShellSource>();
  readonly #textsWithoutSecrets = new Set<string>();

  parseMarkdown(file: SourceFile): MarkdownFile {
    const cached = this.#markdownFiles.get(file.path);
    if (cached?.file.label === file.label && cached.file.text === file.text) return cached;
    const parsed = { ...parseFrontmatter(file), file };
    this.#markdownFiles.set(file.path, parsed);
    return parsed;
  }

  parseShellSource(text: string, variables: Record<string, string | undefined>): ShellSource {
    return getOrCompute(this.#shellSources, JSON.stringify(variables) + text, () =>
      parseShellSource(text, new Map(Object.entries(variables))),
    );
  }

  /** Only an empty result is reused, because a secret refers to its `file`. */
  findSecrets(file: SourceFile, length?: number): Secret[] {
    const text = file.text.slice(0, length);
    if (this.#textsWithoutSecrets.has(text)) return [];
    const secrets = findSecrets(file, length);
    if (secrets.length === 0) this.#textsWithoutSecrets.add(text);
    return secrets;
  }
}
