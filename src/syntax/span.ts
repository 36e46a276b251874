export interface SourceFile {
  /** Absolute, in the form that `ProjectEnvironment` describes. */
  path: string;
  /** The path in reports: relative to the audited directory, under `~`, or absolute. */
  label: string;
  text: string;
  /** Set on a `settings.local.json` that git tracks, which every clone of the repository therefore has. */
  tracked?: true;
  /** Set on the value of `--settings`: the directory that its `/path` rules are relative to. */
  anchorDirectory?: string;
  /** Computed by the first `getLocation` call. */
  readonly lineOffsets?: readonly number[];
}

/** A range of a file's text. */
export interface Span {
  file: SourceFile;
  offset: number;
  length: number;
}

export interface Located<Value> {
  value: Value;
  span: Span;
}

/** `line` and `column` are 1-based. */
export interface Location {
  file: string;
  line: number;
  column: number;
}

function getLineOffsets(file: SourceFile): readonly number[] {
  if (file.lineOffsets) return file.lineOffsets;
  const { text } = file;
  // A byte order mark takes up no column.
  const offsets = [text.startsWith('\uFEFF') ? 1 : 0];
  for (let index = text.indexOf('\n'); index >= 0; index = text.indexOf('\n', index + 1)) offsets.push(index + 1);
  // Not enumerable, so that neither JSON nor a copy with another `text` includes it.
  Object.defineProperty(file, 'lineOffsets', { value: offsets });
  return offsets;
}

export function getLocation({ file, offset }: Span): Location {
  const offsets = getLineOffsets(file);
  let low = 0;
  for (let high = offsets.length; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if ((offsets[middle] as number) <= offset) low = middle;
    else high = middle;
  }
  return { file: file.label, line: low + 1, column: Math.max(offset - (offsets[low] as number), 0) + 1 };
}
