/** Quotes `text` as one argument for a POSIX shell, unless it needs no quotes. */
export const quoteShellArgument = (text: string): string =>
  /^[\w./:@=+,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** Formats `dirs` as arguments, each after a space. None can be read as a flag. */
export const formatDirectoryArguments = (dirs: readonly string[]): string =>
  dirs.map((dir) => ` ${quoteShellArgument(dir.replace(/^-/, './-'))}`).join('');
