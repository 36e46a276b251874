import { posix } from 'node:path';
import { isWithinAny } from '../util/paths.ts';
import { listAncestorDirectories } from './environment.ts';
import type { WorkspaceFileReader } from './file-reader.ts';
import { getClaudeDirectory } from './search-paths.ts';

const SUBMODULE_PATH = /^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s])/gm;

/** Records each submodule at or below a `.claude` directory that is not checked out, as in a default CI checkout. */
export function recordMissingSubmodules(reader: WorkspaceFileReader): void {
  const { environment } = reader;
  const manifestPath = `${environment.root}/.gitmodules`;
  const manifest = reader.tryRead(manifestPath, () => reader.read(manifestPath));
  if (!manifest) return;
  const claudeDirectories = listAncestorDirectories(environment.cwd).map(getClaudeDirectory);
  for (const [, relativePath = ''] of manifest.text.matchAll(SUBMODULE_PATH)) {
    const path = posix.join(environment.root, relativePath);
    const isRelevant = isWithinAny(claudeDirectories, path);
    if (isRelevant && reader.getPathKind(path) === 'folder' && reader.list(path).length === 0) {
      reader.recordNotExamined(path, { code: 'missing-submodule' });
    }
  }
}
