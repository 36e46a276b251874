import type { Platform } from '../engine/environment.ts';

export interface DirectoryEntry {
  name: string;
  kind: 'file' | 'folder' | 'link' | 'other';
}

/**
 * The program's only access to the file system, the environment and git. Paths are in the form that `ProjectEnvironment`
 * describes. A missing path returns `undefined`; any other failure throws an error with Node's `code`.
 */
export interface Host {
  platform: Platform;
  cwd: string;
  home: string;
  env: Record<string, string | undefined>;
  /** Follows symlinks. A symlink whose target is missing is `dangling`. `isExecutable` is absent if it is unknown. */
  stat(
    path: string,
  ): { kind: 'file' | 'folder' | 'dangling' | 'other'; size: number; isExecutable?: boolean } | undefined;
  list(directory: string): DirectoryEntry[] | undefined;
  readText(path: string): string;
  /** Streams a file that may be too large for `readText`, which is the fallback. A chunk's memory is never reused. */
  readChunks?(path: string): Iterable<Uint8Array>;
  realPath(path: string): string | undefined;
  /** Throws the error that `writeText` would throw for lack of permission. It changes nothing. */
  checkWritable?(path: string): void;
  /** Replaces or creates the file and its parent directories. It keeps the file's owner, mode and hard links. */
  writeText(path: string, text: string): void;
  /** Runs git in `directory`, with `input` on stdin. */
  git(directory: string, args: string[], input?: string): { ok: boolean; stdout: Uint8Array; stderr: string };
}
