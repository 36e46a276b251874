export const VERDICTS = ['allow', 'classifier', 'ask', 'deny', 'unavailable'] as const;
export type Verdict = (typeof VERDICTS)[number];

const PERMISSIVENESS: Record<Verdict, number> = { allow: 3, classifier: 2, ask: 1, deny: 0, unavailable: 0 };

export const isMorePermissive = (verdict: Verdict, other: Verdict): boolean =>
  PERMISSIVENESS[verdict] > PERMISSIVENESS[other];

export const exceedsExpected = (expected: readonly Verdict[], verdict: Verdict): boolean =>
  expected.every((each) => isMorePermissive(verdict, each));

/** Whether an agent's `direct` verdict is in `expected`, and its `delegated` verdict exceeds not all of them. */
export const isExpectedVerdict = (expected: readonly Verdict[], direct: Verdict, delegated?: Verdict): boolean =>
  expected.includes(direct) && !(delegated && exceedsExpected(expected, delegated));
