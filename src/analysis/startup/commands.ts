import type { Origin } from '../../engine/agent.ts';
import { activateSkill, type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import type { ProjectEnvironment } from '../../engine/environment.ts';
import type { Mode } from '../../engine/modes.ts';
import type { SourceFile } from '../../syntax/span.ts';
import { defineQuery, memoize } from '../../util/cache.ts';
import { getPathWithin } from '../../util/paths.ts';
import type { StartupCommand } from '../../workspace/startup-commands.ts';
import type { SkillFile, Workspace } from '../../workspace/types.ts';

export interface ActiveStartupCommand extends StartupCommand {
  /** The repository or a plugin defines it, so the user did not write it. */
  isShared: boolean;
  isInRepository: boolean;
  /** It runs even if the user has not trusted the directory. */
  runsUntrusted: boolean;
}

/** An untrusted directory's local settings may have come with it, as in a downloaded archive. */
export const isSharedFile = ({ trusted, root }: ProjectEnvironment, origin: Origin, file: SourceFile): boolean =>
  origin === 'project' ||
  origin === 'plugin' ||
  (origin === 'local' && (file.tracked === true || !trusted)) ||
  (origin === 'flag' && getPathWithin(root, file.path) !== undefined);

/** Returns a function that tests whether a skill's inline command is approved, with or without the directory's trust. */
function createInlineCommandTest(policy: CompiledPolicy, isTrusted: boolean) {
  const heldBackRules = policy.discardedRules.flatMap(({ rule, reasonCode }) =>
    reasonCode === 'untrusted' ? rule : [],
  );
  const allow = isTrusted
    ? [...policy.rules.allow, ...heldBackRules]
    : policy.rules.allow.filter(({ source, span }) => source !== 'project' && !span.file.tracked);
  const basePolicy = derivePolicy(policy, { allow });
  const getSkillPolicy = memoize((skill: SkillFile) =>
    isTrusted || skill.origin !== 'project' ? activateSkill(basePolicy, skill) : basePolicy,
  );
  const { interactive, span } = policy.startMode;
  const modes: Mode[] = span ? ['default', interactive] : ['default'];
  return (skill: SkillFile, command: string): boolean =>
    modes.some((mode) => {
      const { verdict } = decide(getSkillPolicy(skill), policy.mainAgent, mode, { tool: 'Bash', input: { command } });
      return verdict === 'allow';
    });
}

/** Returns what runs with no prompt once the directory is trusted. */
export const listStartupCommands = defineQuery(
  (policy: CompiledPolicy, { environment, startupCommands }: Workspace): ActiveStartupCommand[] => {
    const getInlineCommandTest = memoize((isTrusted: boolean) => createInlineCommandTest(policy, isTrusted));
    return startupCommands.flatMap((entry) => {
      const { kind, name, text, origin, agent, skill, span, pluginRoot } = entry;
      // The verdict depends on the value of a placeholder such as `$ARGUMENTS`, so a skill with a shell grant counts.
      const mayBeApproved = (isTrusted: boolean) =>
        (isTrusted || origin !== 'project') && text.includes('$') && skill?.rules.some(({ tool }) => tool === 'Bash');
      const isApproved = (isTrusted: boolean) =>
        !skill || mayBeApproved(isTrusted) === true || getInlineCommandTest(isTrusted)(skill, text);
      if (!isApproved(true)) return [];
      const isShared = isSharedFile(environment, origin, span.file);
      const isInRepository = isShared && getPathWithin(environment.root, pluginRoot ?? environment.cwd) !== undefined;
      const needsTrust =
        agent !== undefined ||
        kind === 'status-line' ||
        name === 'headersHelper' ||
        pluginRoot?.includes('/.claude/skills/') === true;
      return {
        ...entry,
        isShared,
        isInRepository,
        runsUntrusted: !(isInRepository && needsTrust) && isApproved(false),
      };
    });
  },
);
