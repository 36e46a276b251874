const COMMON_FLAGS =
  '--no-turbo-inlining --no-regexp-peephole-optimization --regexp-tier-up-ticks=100 --semi-space-growth-factor=16';

/** Keyed by major version, because V8 prints an error for an unknown flag. Later versions gain nothing. */
const FLAGS_BY_V8_VERSION: Record<string, string> = {
  11: `${COMMON_FLAGS} --interrupt-budget=1000000`,
  12: `${COMMON_FLAGS} --invocation-count-for-turbofan=30000`,
};

/**
 * Delays compiling functions and regular expressions to machine code, which otherwise takes half the time of a
 * sub-second run. After this call V8 rejects every code cache.
 */
export function applyV8Flags(): void {
  const flags = FLAGS_BY_V8_VERSION[Number.parseInt(process.versions.v8, 10)];
  if (flags) process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}
