/** An input or usage error (exit status 2). `message` is one line that names the file or flag, and the cause. */
export class AuditError extends Error {
  override name = 'AuditError';
}

/** Returns the result of `operation`, or undefined if it throws. Use it only for optional file-system reads. */
export function ignoreErrors<Value>(operation: () => Value): Value | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}
