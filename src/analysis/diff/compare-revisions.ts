import { diffAgents } from './agent-changes.ts';
import type { ConfigChange, Revision, RevisionWithHost } from './config-change.ts';
import { bindToInvocation, diffInvocation, diffUnexaminedRuns } from './invocation-changes.ts';
import { diffRules } from './rule-changes.ts';
import { diffSettings } from './setting-changes.ts';
import { diffSkills } from './skill-changes.ts';
import { diffHooks, diffMcpServers, diffPackageScripts, diffPluginFiles, diffScripts } from './startup-changes.ts';

/** One function for each kind of change. It sets `widening` on a change that widens access, and `content` for the digest. */
const COMPARATORS: readonly ((base: Revision, head: Revision) => ConfigChange[])[] = [
  diffSettings,
  diffHooks,
  diffMcpServers,
  diffPackageScripts,
  diffAgents,
  diffSkills,
  diffRules,
  diffInvocation,
  diffUnexaminedRuns,
];

/** Lists every semantic difference between two revisions. Equivalent syntax is not a difference. */
export const compareRevisions = (base: Revision, head: Revision): ConfigChange[] =>
  COMPARATORS.flatMap((compare) => compare(base, head)).flatMap((change) => bindToInvocation(change, head));

/** Lists the changes to files that the workspace refers to, and whose content only the host has. */
export const compareReferencedFiles = (base: RevisionWithHost, head: RevisionWithHost): ConfigChange[] =>
  [diffScripts, diffPluginFiles].flatMap((compare) => compare(base, head));
