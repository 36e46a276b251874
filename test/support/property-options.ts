/** Returns seeded fast-check options. The environment variable `FUZZ_RUNS` overrides `runCount`. */
export const getPropertyOptions = (runCount: number, seed = 1) => ({
  seed,
  numRuns: Number(process.env.FUZZ_RUNS ?? runCount),
});
