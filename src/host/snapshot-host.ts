import { memoize } from '../util/cache.ts';
import type { Host } from './host.ts';

/** The search for nested settings lists each other directory once, so caching those would only retain memory. */
function cacheClaudeListings(host: Host): Host['list'] {
  const listCached = memoize((directory: string) => host.list(directory));
  return (directory) => (directory.includes('/.claude') ? listCached(directory) : host.list(directory));
}

/** Caches path lookups for one read-only operation. Audits of many directories share their home and ancestors. */
export const createSnapshotHost = (host: Host): Host => ({
  platform: host.platform,
  cwd: host.cwd,
  home: host.home,
  env: host.env,
  stat: memoize((path) => host.stat(path)),
  list: cacheClaudeListings(host),
  realPath: memoize((path) => host.realPath(path)),
  readText: (path) => host.readText(path),
  checkWritable: (path) => host.checkWritable?.(path),
  writeText: (path, text) => host.writeText(path, text),
  git: (directory, args, input) => host.git(directory, args, input),
});
