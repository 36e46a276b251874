import { MAIN_AGENT_NAME } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { formatPathLabel, toAbsolutePath } from '../../engine/environment.ts';
import type { Mode } from '../../engine/modes.ts';
import type { EffectiveSettings, StartMode } from '../../engine/policy.ts';
import { SOURCES } from '../../engine/rule.ts';
import { getFlagValues } from '../../syntax/claude-flags.ts';
import { uniqueBy } from '../../util/collections.ts';
import { isSettingsFileDropped } from '../../workspace/types.ts';
import { type ConfigChange, diffByKey, locateChange, type Revision, serializeCanonically } from './config-change.ts';
import { diffSettingTrees } from './setting-classes.ts';
import { createVariableUsageTest } from './startup-changes.ts';

const KEYS_BY_SETTING: Partial<Record<keyof EffectiveSettings, string[]>> = {
  autoMode: ['permissions.disableAutoMode', 'disableAutoMode'],
  bypassMode: ['permissions.disableBypassPermissionsMode'],
  classifierInPlan: ['useAutoModeDuringPlan'],
  classifyAllShell: ['autoMode.classifyAllShell'],
  blockReadsOutside: ['permissions.blockReadsOutsideWorkingDirectories'],
  blockWritesOutside: ['permissions.blockWritesOutsideWorkingDirectories'],
  denyInsteadOfPrompting: ['permissions.denyInsteadOfPrompting'],
  sandbox: [
    'sandbox.enabled',
    'sandbox.autoAllowBashIfSandboxed',
    'sandbox.allowUnsandboxedCommands',
    'sandbox.excludedCommands',
  ],
};

const listLoadedFiles = ({ workspace }: Revision) => workspace.settings.filter((file) => !isSettingsFileDropped(file));

function diffMainAgent(base: Revision, head: Revision): ConfigChange[] {
  const findValue = (revision: Revision) =>
    listLoadedFiles(revision).find(({ values }) => values.agent)?.values.agent ?? revision.workspace.pluginAgent;
  const [before, after] = [findValue(base), findValue(head)];
  if (before?.value === after?.value) return [];
  const code = after ? 'setting-set' : 'setting-unset';
  const location = locateChange(before?.span, after?.span);
  return [{ code, key: 'agent', head: after?.value, content: after?.value, agent: MAIN_AGENT_NAME, ...location }];
}

/** Returns, by settings key, the base policy with only the effective setting of that key taken from `head`. */
function isolateEffectiveSettings(base: CompiledPolicy, head: CompiledPolicy): Map<string, CompiledPolicy> {
  const entries = Object.entries(KEYS_BY_SETTING) as [keyof EffectiveSettings, string[]][];
  return new Map(
    entries
      .filter(([name]) => serializeCanonically(base.settings[name]) !== serializeCanonically(head.settings[name]))
      .flatMap(([name, keys]) => {
        // `classifierInPlan` depends on `autoMode`.
        const dependent = name === 'autoMode' && { classifierInPlan: head.settings.classifierInPlan };
        const policy = derivePolicy(base, {
          settings: { ...base.settings, [name]: head.settings[name], ...dependent },
        });
        return keys.map((key) => [key, policy] as const);
      }),
  );
}

/** Compares each source's file. A key that the file lacks has the value of a source with lower precedence. */
function diffSettingFiles(base: Revision, head: Revision): ConfigChange[] {
  const isolatedPolicies = isolateEffectiveSettings(base.policy, head.policy);
  const context = {
    isSandboxNew: !base.policy.settings.sandbox && head.policy.settings.sandbox !== undefined,
    isVariableUsed: createVariableUsageTest(head),
  };
  const changes = SOURCES.flatMap((_, index) => {
    const listTrees = (revision: Revision) =>
      listLoadedFiles(revision).flatMap(
        ({ source, tree }) => (SOURCES.indexOf(source === 'flag' ? 'managed' : source) >= index && tree) || [],
      );
    return diffSettingTrees(listTrees(base), listTrees(head), context);
  });
  return uniqueBy(changes, ({ code, span, content }) => serializeCanonically([code, span?.file.path, content])).map(
    (change) => ({ ...change, isolatedPolicy: isolatedPolicies.get(change.key) }),
  );
}

function diffAdditionalDirectories(base: Revision, head: Revision): ConfigChange[] {
  const { environment, workingDirectories } = base.policy;
  const listDirectories = (revision: Revision) =>
    listLoadedFiles(revision)
      .flatMap((file) => file.additionalDirectories)
      .concat(getFlagValues(revision.workspace.launch.flags, '--add-dir'))
      .map(({ value, span }) => ({ directory: value, span, path: toAbsolutePath(environment, value) }))
      .filter(({ path }) => revision.policy.workingDirectories.includes(path))
      .map((entry) => ({ ...entry, target: revision.workspace.environment.realPath(entry.path) }));
  const isolate = (paths: string[]) => derivePolicy(base.policy, { workingDirectories: paths });
  const { removed, added } = diffByKey(listDirectories(base), listDirectories(head), ({ target }) => target);
  return [
    ...added.map(
      ({ path, target, ...entry }): ConfigChange => ({
        code: 'directory-added',
        content: target === path ? undefined : formatPathLabel(environment, target),
        widening: 'directory',
        ...entry,
        isolatedPolicy: isolate([...workingDirectories, path]),
      }),
    ),
    ...removed.map(
      ({ path, ...entry }): ConfigChange => ({
        code: 'directory-removed',
        ...entry,
        removed: true,
        isolatedPolicy: isolate(workingDirectories.filter((other) => other !== path)),
      }),
    ),
  ];
}

export const MODES_BY_PERMISSIVENESS: readonly Mode[] = [
  'plan',
  'dontAsk',
  'default',
  'acceptEdits',
  'auto',
  'bypassPermissions',
];

/** A request that this release ignores in a project's file counts too, because other releases apply it. */
function rankStartMode({ interactive, headless, request }: StartMode): number[] {
  const requestedRank = MODES_BY_PERMISSIVENESS.indexOf((request?.status !== 'applied' && request?.value) as Mode);
  return [interactive, headless].map((mode) => Math.max(MODES_BY_PERMISSIVENESS.indexOf(mode), requestedRank));
}

function diffStartMode(base: StartMode, head: StartMode): ConfigChange[] {
  const [baseRanks, headRanks] = [rankStartMode(base), rankStartMode(head)];
  if (baseRanks.join() === headRanks.join()) return [];
  const widening = headRanks.some((rank, index) => rank > (baseRanks[index] as number)) ? 'startMode' : undefined;
  return [
    { code: 'start-mode-changed', base, head, widening, content: headRanks, ...locateChange(base.span, head.span) },
  ];
}

export const diffSettings = (base: Revision, head: Revision): ConfigChange[] => [
  ...diffStartMode(base.policy.startMode, head.policy.startMode),
  ...diffSettingFiles(base, head),
  ...diffAdditionalDirectories(base, head),
  ...diffMainAgent(base, head),
];
