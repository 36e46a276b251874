import type { RecordedCall } from '../scenario.ts';
import type { CallResult } from './script.ts';
import type { Transcript } from './session.ts';

export function inferVerdict(
  answer: CallResult | undefined,
  transcript: Transcript,
): Pick<RecordedCall, 'verdict' | 'reason'> {
  if (!answer) return { verdict: 'unrecorded' };
  const { id, text, isError } = answer;
  if (transcript.prompts.has(id)) return { verdict: 'ask', reason: transcript.prompts.get(id) };
  if (isError && text.includes('No such tool available')) return { verdict: 'unavailable' };
  const { decision, reason_type } = transcript.decisions.get(id) ?? {};
  if (reason_type === 'classifier') return { verdict: 'classifier' };
  if (decision === 'accept') return { verdict: 'allow', reason: reason_type };
  const reason = text.replace(/<\/?tool_use_error>/g, '').split('\n')[0];
  return { verdict: decision === 'reject' ? 'deny' : 'invalid', reason };
}
