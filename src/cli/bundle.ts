import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';

export const BUNDLE_FILE = 'cli.js';

/**
 * `explain` has a smaller cache of its own. V8 rejects a cache from another V8 build, which only slows start-up.
 */
export const getCodeCacheName = (command: string | undefined): string =>
  `${command === 'explain' ? command : 'cli'}.${process.versions.v8}-${process.platform}-${process.arch}.cache`;

/**
 * V8 compares only the length of the source, so a cache file ends with a copy of the source that it was compiled from.
 * Comparing the bytes is faster than loading `node:crypto` for a hash. V8's data comes first, since V8 copies it unless it is aligned.
 */
function readCodeCache(path: string, source: Buffer): Buffer | undefined {
  if (!existsSync(path)) return undefined;
  const cache = readFileSync(path);
  return source.equals(cache.subarray(-source.length)) ? cache.subarray(0, -source.length) : undefined;
}

/** Loads the bundled command from `directory`, with its code cache if one matches. */
export function loadBundle(directory: string, require: NodeJS.Require, command: string | undefined) {
  const cachePath = `${directory}/${getCodeCacheName(command)}`;
  const filename = `${directory}/${BUNDLE_FILE}`;
  const source = readFileSync(filename);
  const script = new Script(source.toString('utf8'), { filename, cachedData: readCodeCache(cachePath, source) });
  const module = { exports: {} as typeof import('./main.ts') };
  script.runInThisContext()(module, require);
  const saveCodeCache = () => writeFileSync(cachePath, Buffer.concat([script.createCachedData(), source]));
  return { main: module.exports.main, saveCodeCache };
}
