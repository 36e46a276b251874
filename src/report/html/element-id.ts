/** Returns an id that depends only on `name`, so that a link survives regeneration. No check id contains a slash. */
export const createElementId = (kind: string, name: string): string =>
  `${kind}/${name.replace(/[^\p{L}\p{N}_./-]/gu, (character) => `(${character.codePointAt(0)?.toString(16)})`)}`;
