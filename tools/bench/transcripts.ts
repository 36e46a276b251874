import { writeFiles } from '../files.ts';
import { createArray, type Random } from './random.ts';
import { generateCall } from './rules.ts';

/** Public transcripts have one call for every 16 to 40 KB. */
const CALLS_PER_SESSION = 200;
const OUTPUT = 'a line of the output of a tool, with "quotes"\n'.repeat(100);
const PROGRESS_RECORDS_PER_CALL = 3;

/** Writes transcripts of the project `cwd` to `directory`, 5 MB for each session. */
export function writeTranscripts(directory: string, cwd: string, random: Random, sessionCount: number): void {
  const formatRecord = (fields: object) =>
    `${JSON.stringify({ cwd, version: '2.1.361', timestamp: '2026-01-31T12:00:00.000Z', ...fields })}\n`;
  const progress = formatRecord({ type: 'progress', data: { type: 'bash_progress', output: OUTPUT } });
  for (let session = 0; session < sessionCount; session++) {
    const exchanges = createArray(CALLS_PER_SESSION, (index) => {
      const { tool, input } = generateCall(random);
      const id = `toolu_${session}_${index}`;
      return [
        formatRecord({ type: 'assistant', message: { content: [{ type: 'tool_use', id, name: tool, input }] } }),
        progress.repeat(PROGRESS_RECORDS_PER_CALL),
        formatRecord({
          type: 'user',
          message: { content: [{ type: 'tool_result', tool_use_id: id, content: OUTPUT, is_error: false }] },
          toolUseResult: { stdout: OUTPUT },
        }),
      ].join('');
    });
    const prompt = formatRecord({ type: 'user', permissionMode: 'default', message: { content: 'Start' } });
    writeFiles(directory, { [`${session}.jsonl`]: prompt + exchanges.join('') });
  }
}
