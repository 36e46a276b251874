export interface HazardContainment {
  /** The sandbox blocks every shell route to the hazard, and no call can leave the sandbox. */
  contained: boolean;
  /** Present if it is contained: the tools outside the sandbox, such as Read, whose calls no rule blocks. */
  unguardedTools?: string[];
}

/** An enabled sandbox. */
export interface SandboxReport {
  /** User or local settings enable it or keep calls inside it. Teammates and CI lack those. */
  personal: boolean;
  /** The ways past it. With any, no hazard is contained. */
  exits: { code: string; text: string }[];
}

/** Where an approved call runs while the sandbox is enabled. */
export interface SandboxExplanation {
  inside: boolean;
  /** The accesses that the call names, and that fail inside. */
  blocked: { operation: 'read' | 'write'; path: string }[];
  text: string;
}
