import data from '../../../rules/hook-code.json' with { type: 'json' };
import type { ProjectEnvironment } from '../../engine/environment.ts';
import { matchesWholeRegex } from '../../util/wildcard.ts';
import type { Code, CodeCall } from '../scripts.ts';
import type { CodeFault, Outcome } from './outcome.ts';

/** Whether `interpreter` exits with status 2 when its script is missing. On Linux, `sh` is usually dash. */
export const blocksOnMissingScript = (interpreter: string | undefined, { platform }: ProjectEnvironment): boolean =>
  /^(?:python[\d.]*|py|uv|perl|dash)$/.test(interpreter ?? '') || (interpreter === 'sh' && platform === 'linux');

/** Returns the outcome of a `call` that cannot start its script. */
export function findLaunchFailure(caller: Code, call: CodeCall, environment: ProjectEnvironment): Outcome | undefined {
  const { script, text = '' } = call.code;
  if (!script) return undefined;
  const createFailure = (code: CodeFault['code'], status: Outcome['status'] = 'failure'): Outcome => ({
    status,
    output: 'none',
    fault: { code, subject: script.label },
  });
  if (script.status === 'missing') {
    const isGenerated = script.label.split('/').some((name) => matchesWholeRegex(data.generatedDirectories, name));
    const isOptional = /(?:\[|\btest|!) -[efrsx] /.test(caller.text ?? '');
    if (isGenerated || isOptional) return undefined;
    return createFailure('missing-script', blocksOnMissingScript(call.interpreter, environment) ? 'block' : 'failure');
  }
  if (call.interpreter || environment.platform === 'win32') return undefined;
  if (script.isExecutable === false && !caller.text?.includes('chmod')) return createFailure('not-executable');
  return /^#!\s*\S+(?: +\w+)?\r\n/.test(text) ? createFailure('crlf-shebang') : undefined;
}
