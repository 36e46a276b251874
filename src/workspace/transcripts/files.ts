import { posix } from 'node:path';
import { formatPathLabel, type ProjectEnvironment } from '../../engine/environment.ts';
import type { Host } from '../../host/host.ts';
import { wrapReadError } from '../../host/read.ts';
import { unique } from '../../util/collections.ts';
import { enforceLimit } from '../../util/limits.ts';

export interface TranscriptFile {
  path: string;
  label: string;
  size: number;
}

/** Claude Code truncates a longer directory name, and appends a hash. */
const MAX_SLUG_LENGTH = 200;

function createSlug({ platform }: ProjectEnvironment, path: string): string {
  const nativePath =
    platform === 'win32' ? path.replace(/^\/([a-z])(?=\/|$)/, (_, drive) => `${drive.toUpperCase()}:`) : path;
  return nativePath.replace(/[^a-zA-Z0-9]/g, '-');
}

/** Returns the directories in which Claude Code stores the transcripts of sessions that start in `environment.cwd`. */
export function findTranscriptDirectories(host: Host, environment: ProjectEnvironment): string[] {
  const parent = posix.join(environment.configDir, 'projects');
  const slugs = unique([environment.cwd, environment.realPath(environment.cwd)]).map((path) =>
    createSlug(environment, path),
  );
  const findTruncatedNames = (slug: string) =>
    (wrapReadError(formatPathLabel(environment, parent), () => host.list(parent)) ?? [])
      .map(({ name }) => name)
      .filter((name) => name.startsWith(slug.slice(0, MAX_SLUG_LENGTH)));
  const names = slugs.flatMap((slug) => (slug.length > MAX_SLUG_LENGTH ? [slug, ...findTruncatedNames(slug)] : slug));
  return unique(names).map((name) => posix.join(parent, name));
}

/** Lists the `.jsonl` files below `roots`. A session's file precedes those of its subagents. */
export function listTranscriptFiles(
  host: Host,
  environment: ProjectEnvironment,
  roots: readonly string[],
): TranscriptFile[] {
  const files: TranscriptFile[] = [];
  const visitedPaths = new Set<string>();
  const queue = [...roots];
  for (const path of queue) {
    const label = formatPathLabel(environment, path);
    enforceLimit('transcriptFiles', queue.length, label);
    wrapReadError(label, () => {
      const stats = host.stat(path);
      const realPath = stats && host.realPath(path);
      if (!stats || !realPath || visitedPaths.has(realPath)) return;
      visitedPaths.add(realPath);
      if (stats.kind === 'file' && path.endsWith('.jsonl')) files.push({ path, label, size: stats.size });
      if (stats.kind !== 'folder') return;
      const entries = (host.list(path) ?? []).filter(({ name, kind }) => kind !== 'file' || name.endsWith('.jsonl'));
      for (const name of entries.map(({ name }) => name).sort()) queue.push(posix.join(path, name));
    });
  }
  return files;
}
