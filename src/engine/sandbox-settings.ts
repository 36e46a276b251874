import { type EnvironmentData, toAbsolutePath } from './environment.ts';

/** A path of the sandbox's configuration. Unlike a rule's pattern, it is anchored and case-sensitive. */
export interface SandboxPath {
  /** The absolute path before the first segment with a wildcard. */
  prefix: string;
  /** The remaining segments, if there are any. */
  glob?: string;
}

/** The merged `sandbox` settings. `Read` and `Edit` rules and `additionalDirectories` add to its paths. */
export interface SandboxSettings {
  autoAllow: boolean;
  allowUnsandboxed: boolean;
  excludedCommands: readonly string[];
  /** Managed settings or flags require the sandbox, so project and local settings cannot open any path. */
  isLocked: boolean;
  /** False with `filesystem.disabled`. */
  isolatesFilesystem: boolean;
  /** False with `credentials.preset: "none"`. */
  protectsCredentialStores: boolean;
  denyRead: readonly SandboxPath[];
  allowRead: readonly SandboxPath[];
  denyWrite: readonly SandboxPath[];
  allowWrite: readonly SandboxPath[];
  /** With those of `WebFetch` allow rules left out. */
  allowedDomains: readonly string[];
  /** The keys that let a sandboxed command start a process outside, such as through the Docker socket. */
  escapeKeys: readonly string[];
}

/** Parses `text`, which is absolute, under `~`, or relative to `base.cwd`. A final `/**` means the directory. */
export function parseSandboxPath(base: Pick<EnvironmentData, 'platform' | 'cwd' | 'home'>, text: string): SandboxPath {
  const segments = text.replace(/(^|\/)\*\*\/?$/, '$1').split('/');
  const index = segments.findIndex((segment) => /[*?[]/.test(segment));
  if (index < 0) return { prefix: toAbsolutePath(base, segments.join('/') || '.') };
  const prefix = toAbsolutePath(base, index === 0 ? '.' : `${segments.slice(0, index).join('/')}/`);
  return { prefix, glob: segments.slice(index).join('/').replace(/\/$/, '') };
}
