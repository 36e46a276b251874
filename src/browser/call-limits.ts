// What the page cannot know about a call, although `perm-audit explain` can.
import { getSandboxableCommand } from '../analysis/sandbox/outcome.ts';
import { UNRESTRICTED_AGENT } from '../engine/agent.ts';
import { derivePolicy } from '../engine/compile.ts';
import { decide } from '../engine/decide.ts';
import { toAbsolutePath } from '../engine/environment.ts';
import { analyzeCommandLine } from '../engine/matchers/shell/command-line.ts';
import type { Rule } from '../engine/rule.ts';
import { type Call, getCallSubject } from '../syntax/call.ts';
import { getToolKind } from '../syntax/tools.ts';
import { getPathWithin } from '../util/paths.ts';
import { takesPaths } from './directory-assumptions.ts';
import type { PagePolicy } from './page-policy.ts';

export type CallLimit =
  | { code: 'masked-rule'; rule: Rule }
  | { code: 'renamed-directory'; path: string }
  | { code: 'masked-setting' | 'symlink' };

/** Claude Code names a project's own directories after its path, with hyphens for slashes. */
const PROJECT_SLUG = /\/(?:projects|claude-\d+)\/-/;

const isShellCall = ({ tool }: Call): boolean => getToolKind(tool) === 'shell';

/** Returns the rules whose real text could match `call`. */
function findMaskedRules({ policy, approximations }: PagePolicy, call: Call): Rule[] {
  return [...approximations].flatMap(([rule, approximation]) => {
    const probe = derivePolicy(policy, { deny: [approximation], ask: [], allow: [], hookApprovals: [] });
    return decide(probe, UNRESTRICTED_AGENT, 'default', call).matchedRules.length > 0 ? rule : [];
  });
}

/** Whether `call` contains the text before the mask of an `excludedCommands` entry. */
const couldMatchMaskedExclusion = ({ policy }: PagePolicy, call: Call): boolean =>
  (policy.settings.sandbox?.excludedCommands ?? []).some(
    (pattern) => pattern.includes('•') && getSandboxableCommand(call)?.includes(pattern.split(/[•*]/)[0] as string),
  );

/** Returns each part of the input of `call` that could be a path. */
function listPathCandidates(call: Call): string[] {
  const subject = getCallSubject(call) ?? '';
  if (!takesPaths(call)) return [];
  return isShellCall(call) ? subject.replace(/\$HOME\b|\$\{HOME\}/g, '~').split(/[\s'"=<>|;&()]+/) : [subject];
}

function namesFiles({ policy }: PagePolicy, call: Call): boolean {
  if (!isShellCall(call)) return takesPaths(call);
  const { subcommands, cdCommands } = analyzeCommandLine(policy, getCallSubject(call) ?? '');
  return cdCommands.length > 0 || subcommands.some(({ files }) => files.length > 0);
}

/** Whether the absolute `path` could contain the real name of a renamed directory, because it names a sibling. */
function couldNameRenamedDirectory({ policy, renamedDirectories }: PagePolicy, path: string): boolean {
  const { home, cwd } = policy.environment;
  const bases = [home, cwd].filter((base) => getPathWithin(base, path) !== undefined);
  return renamedDirectories.some((directory) => {
    const parent = directory.slice(0, directory.lastIndexOf('/')) || '/';
    // The part of `path` that `~` or the working directory supplies is renamed already.
    if (bases.some((base) => getPathWithin(parent, base))) return false;
    // A name that starts with a dot is never renamed.
    return /^[^.]/.test(getPathWithin(parent, path) ?? '') && getPathWithin(directory, path) === undefined;
  });
}

export function findCallLimits(page: PagePolicy, call: Call): CallLimit[] {
  const ambiguousPath = listPathCandidates(call).find((text) => {
    const path = toAbsolutePath(page.policy.environment, text);
    return PROJECT_SLUG.test(path) || couldNameRenamedDirectory(page, path);
  });

  return [
    ...findMaskedRules(page, call).map((rule) => ({ code: 'masked-rule', rule }) as const),
    ...(couldMatchMaskedExclusion(page, call) ? [{ code: 'masked-setting' } as const] : []),
    ...(ambiguousPath === undefined ? [] : [{ code: 'renamed-directory', path: ambiguousPath } as const]),
    ...(namesFiles(page, call) ? [{ code: 'symlink' } as const] : []),
  ];
}
