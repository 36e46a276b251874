import type { Host } from '../../host/host.ts';
import { getLimit } from '../../util/limits.ts';

const NEWLINE = 0x0a;

/** Yields each line of the file at `path`, or `undefined` for one that exceeds the limit of a record. */
export function* readLines(
  host: Host,
  path: string,
  onBytesRead: (byteCount: number) => void,
): Generator<Buffer | undefined> {
  const maxLength = getLimit('transcriptRecord');
  let parts: Buffer[] = [];
  let length = 0;
  function appendPart(part: Buffer): void {
    length += part.length;
    if (length <= maxLength) parts.push(part);
  }
  function takeLine(): Buffer | undefined {
    const line = length > maxLength ? undefined : parts.length === 1 ? parts[0] : Buffer.concat(parts);
    parts = [];
    length = 0;
    return line;
  }
  for (const bytes of host.readChunks?.(path) ?? [Buffer.from(host.readText(path))]) {
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      appendPart(chunk.subarray(start, end));
      yield takeLine();
    }
    appendPart(chunk.subarray(start));
    onBytesRead(chunk.length);
  }
  if (length > 0) yield takeLine();
}
