/** Returns `path` relative to `directory`: empty for the directory itself, undefined for a path outside it. */
export function getPathWithin(directory: string, path: string): string | undefined {
  if (directory === '/') return path.slice(1);
  if (!path.startsWith(directory)) return undefined;
  const isBoundary = path.length === directory.length || path[directory.length] === '/';
  return isBoundary ? path.slice(directory.length + 1) : undefined;
}

/** Whether `path` is one of `directories` or is below one. */
export const isWithinAny = (directories: readonly string[], path: string): boolean =>
  directories.some((directory) => getPathWithin(directory, path) !== undefined);
