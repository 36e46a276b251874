import type { Replay } from '../analysis/usage/replay.ts';
import { formatPathLabel, toAbsolutePath } from '../engine/environment.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import { findTranscriptDirectories, listTranscriptFiles } from '../workspace/transcripts/files.ts';
import { TranscriptReader } from '../workspace/transcripts/reader.ts';
import type { Project } from './project.ts';

export interface TranscriptOptions {
  /** A directory whose `.jsonl` files all count, instead of the project's transcripts. */
  transcripts?: string;
  /** Called as the transcripts are read. */
  onProgress?: (bytesRead: number, totalBytes: number) => void;
}

const HOUR = 3_600_000;
const UNIT_MILLISECONDS: Record<string, number> = { h: HOUR, d: 24 * HOUR, w: 7 * 24 * HOUR };

/** Returns the start of the period `since`, in milliseconds since the epoch. */
export function parseStartTime(since: string): number {
  const [, amount, unit = ''] = /^(\d+)([hdw])$/.exec(since.trim()) ?? [];
  if (amount) return Date.now() - Number(amount) * (UNIT_MILLISECONDS[unit] as number);
  const time = /^\d{4}-\d\d-\d\d(?:T|$)/.test(since) ? Date.parse(since) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new AuditError(
    `\`since\` must be a period such as 12h, 30d or 4w, or a date such as 2026-01-31, not ${formatInlineCode(since)}.`,
  );
}

/** Streams the transcripts of `project` into `replay`. Throws if there are none. */
export function replayTranscripts({ host, policy, redactor }: Project, replay: Replay, options: TranscriptOptions) {
  const { environment, workingDirectories } = policy;
  const isExplicit = options.transcripts !== undefined;
  const roots = isExplicit
    ? [toAbsolutePath(host, options.transcripts as string)]
    : findTranscriptDirectories(host, environment);
  const directories = roots.map((root) => formatPathLabel(environment, root));
  const createError = (detail: string) =>
    new AuditError(redactor.redact(`no transcripts in ${formatList(directories)}: ${detail}`));
  const files = listTranscriptFiles(host, environment, roots);
  if (files.length === 0)
    throw createError(
      isExplicit ? 'it has no .jsonl file.' : 'run this where you start Claude Code, or pass --transcripts DIR.',
    );

  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  let bytesRead = 0;
  const reader = new TranscriptReader(host, environment, {
    directories: isExplicit ? undefined : [...workingDirectories, environment.realPath(environment.cwd)],
    onCall: (recorded) => replay.addCall(recorded),
    onBytesRead(byteCount) {
      bytesRead += byteCount;
      options.onProgress?.(Math.min(bytesRead, bytes), bytes);
    },
  });
  reader.readFiles(files);
  const { skipped } = reader;
  if (replay.counts.calls + replay.counts.earlierCalls === 0) {
    if (skipped.otherProjectCalls > 0)
      throw createError('its calls are those of another project with the same directory name.');
    if (skipped.otherRecords === 0) throw createError('its .jsonl files have no readable record.');
  }
  return { directories, files: files.length, bytes, skipped };
}
