import type { Host } from './host.ts';
import { createMemoryHost } from './memory-host.ts';

/** Returns a view of `host` in which each path in `files` has the mapped text. */
export function createOverlayHost(host: Host, files: ReadonlyMap<string, string>): Host {
  const overlay = createMemoryHost({ cwd: '/', home: '/', files: Object.fromEntries(files) });
  return {
    ...host,
    stat: (path) => (files.has(path) ? overlay.stat(path) : (host.stat(path) ?? overlay.stat(path))),
    list(directory) {
      const [hostEntries, overlayEntries] = [host.list(directory), overlay.list(directory)];
      if (!hostEntries || !overlayEntries) return hostEntries ?? overlayEntries;
      const names = new Set(hostEntries.map(({ name }) => name));
      return [...hostEntries, ...overlayEntries.filter(({ name }) => !names.has(name))];
    },
    readText: (path) => files.get(path) ?? host.readText(path),
    realPath: (path) => host.realPath(path) ?? overlay.realPath(path),
  };
}
