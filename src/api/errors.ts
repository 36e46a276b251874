import type { Host } from '../host/host.ts';
import { createNodeHost } from '../host/node-host.ts';
import { redactMessage } from '../report/redaction.ts';
import { AuditError } from '../util/error.ts';

/** Returns the redacted message of an `AuditError`, which can quote an argument. Any other `error` is rethrown. */
export function redactAuditError(error: unknown, host: Host = createNodeHost()): string {
  if (!(error instanceof AuditError)) throw error;
  return redactMessage(host, error.message);
}
