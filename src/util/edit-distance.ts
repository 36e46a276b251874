const normalizeName = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');

/** Returns the candidate closest to `name`, ignoring case and separators. Longer names tolerate up to two edits. */
export function findClosestName(name: string, candidates: Iterable<string>): string | undefined {
  const target = normalizeName(name);
  let maxDistance = target.length < 4 ? 0 : target.length < 9 ? 1 : 2;
  let closest: string | undefined;
  for (const candidate of candidates) {
    // Normalization only shortens a name, so a candidate that is too short can be skipped before it.
    if (target.length - candidate.length > maxDistance) continue;
    const normalized = normalizeName(candidate);
    if (Math.abs(normalized.length - target.length) > maxDistance) continue;
    const distance = getEditDistance(target, normalized, maxDistance);
    if (distance <= maxDistance) [maxDistance, closest] = [distance - 1, candidate];
  }
  return closest;
}

/** Counts substitutions, insertions, deletions and transpositions. A result above `maxDistance` is not exact. */
function getEditDistance(a: string, b: string, maxDistance: number): number {
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  if (index === a.length || index === b.length) return Math.abs(a.length - b.length);
  if (maxDistance === 0) return 1;
  const tryEdit = (skipA: number, skipB: number) =>
    1 + getEditDistance(a.slice(index + skipA), b.slice(index + skipB), maxDistance - 1);
  const isTransposed = a[index] === b[index + 1] && a[index + 1] === b[index];
  return Math.min(tryEdit(1, 1), tryEdit(1, 0), tryEdit(0, 1), isTransposed ? tryEdit(2, 2) : Infinity);
}
