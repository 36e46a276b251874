import { type SuggestionScope, suggestRules } from '../analysis/suggest/suggest-rules.ts';
import { findTargetFile } from '../analysis/suggest/target-file.ts';
import { proposeRules } from '../analysis/usage/proposals.ts';
import {
  configuresSandbox,
  findReplaceableRules,
  isBuiltInRule,
  listEditableRules,
} from '../analysis/usage/removable-rules.ts';
import { type PolicyChange, Replay } from '../analysis/usage/replay.ts';
import { createObjectionFinder } from '../analysis/usage/rule-safety.ts';
import { type CompiledPolicy, derivePolicy } from '../engine/compile.ts';
import type { Mode } from '../engine/modes.ts';
import { createRule, flattenRuleSet, groupRulesByList, type Rule } from '../engine/rule.ts';
import { writeSourceFile } from '../host/write.ts';
import { formatTime, serializeReplay, sumCounts } from '../report/json/usage.ts';
import type { Usage, UsageRule } from '../report/json/usage-types.ts';
import { getLocation } from '../syntax/span.ts';
import { CLAUDE_CODE_VERSION } from '../syntax/tools.ts';
import { AuditError } from '../util/error.ts';
import { formatCount, formatList } from '../util/text.ts';
import { listNotExamined } from './not-examined.ts';
import { type Options, openProject, type Project } from './project.ts';
import { formatWriteBlocker } from './suggest-target.ts';
import { editAllowRules, findCoveredRules } from './usage-change.ts';
import { parseStartTime, replayTranscripts, type TranscriptOptions } from './usage-transcripts.ts';

export interface UsageOptions extends Options, TranscriptOptions {
  /** Only the calls of a period, such as `12h`, `30d` or `4w`, or since a date. */
  since?: string;
  /** Replaces the recorded mode of every call. */
  mode?: Mode;
  /** The settings file to change; the local one by default. */
  scope?: SuggestionScope;
  /** Add the proposals to that file, and remove its needless rules. */
  write?: boolean;
  /** Also remove its unused allow rules. */
  prune?: boolean;
}

const NO_LAUNCH_FLAGS = { claudeArgs: undefined, invocation: undefined };
const SANDBOX_ARGS = `--settings '{"sandbox":{"enabled":true,"autoAllowBashIfSandboxed":true}}'`;

const serializeRule = ({ text, span }: Rule): UsageRule => ({ text, location: getLocation(span) });

function addSuggestedRules({ policy, hazards }: Project): CompiledPolicy {
  const rules = suggestRules(policy, hazards, 'project').map(({ rule, list }) => createRule(rule, list));
  return derivePolicy(policy, groupRulesByList([...flattenRuleSet(policy.rules), ...rules]));
}

function listUnreadRecords(file: string, skipped: Usage['skipped'], unknownToolCount: number): Usage['notExamined'] {
  const entries = [
    [skipped.malformedRecords, 'line', 'truncated or not JSON'],
    [skipped.oversizedRecords, 'record', 'over the limit of 32 MB'],
    [skipped.invalidCalls, 'call', 'without an id or a valid input'],
    [unknownToolCount, 'call', `of a tool that Claude Code ${CLAUDE_CODE_VERSION} does not have`],
  ] as const;
  return entries.flatMap(([count, noun, detail]) =>
    count > 0 ? { file, reason: `${formatCount(count, noun)} ${detail}` } : [],
  );
}

/** Replays the calls in the project's transcripts under today's settings, and proposes allow rules. */
export function runUsage({
  since,
  mode,
  scope = 'local',
  write,
  prune,
  transcripts,
  onProgress,
  ...options
}: UsageOptions = {}): Usage {
  const startTime = since === undefined ? undefined : parseStartTime(since);
  if (prune && scope === 'user' && transcripts === undefined)
    throw new AuditError(
      'other projects use the user settings too, so `prune` needs their transcripts: pass --transcripts ~/.claude/projects',
    );
  // Always load the target file, and the managed settings, which can discard its rules.
  const sources = options.sources && [...options.sources, scope, 'managed' as const];
  const loadOptions = { ...options, sources, unloadedSettings: false };
  const baselineOptions = { ...loadOptions, ...NO_LAUNCH_FLAGS };
  const project = openProject(baselineOptions);
  const hasFlags = Object.entries(options).some(([name, value]) => name in NO_LAUNCH_FLAGS && value !== undefined);
  const launched = hasFlags ? openProject(loadOptions) : project;
  const { host, workspace, policy: baseline, hazards } = project;
  const { policy, redactor } = launched;
  const target = findTargetFile(workspace, baseline, scope);
  const writeBlocker = target.blocker ?? findTargetFile(launched.workspace, policy, scope).blocker;
  const blocker = writeBlocker && formatWriteBlocker(writeBlocker);
  if (write && blocker) throw new AuditError(redactor.redact(`${target.label} is left as it is: ${blocker}`));

  const { override, headless } = policy.startMode;
  const current = { policy, mode: override === baseline.startMode.override ? undefined : headless };
  const changes: PolicyChange[] = [
    ...(hasFlags ? [{ name: 'claude-args' as const, ...current }] : []),
    { name: 'suggest', policy: addSuggestedRules(project) },
  ];
  const { sandbox } = openProject({ ...baselineOptions, claudeArgs: SANDBOX_ARGS }).policy.settings;
  const editableRules = listEditableRules(baseline);
  const builtInRules = new Set(editableRules.filter((rule) => isBuiltInRule(baseline, rule)));
  const severeHazards = hazards.filter(({ severity }) => severity !== 'low');
  const findObjection = createObjectionFinder(baseline, severeHazards, redactor.maskSecrets);
  const replay = new Replay({
    baseline,
    current,
    sandboxed: derivePolicy(policy, { settings: { ...policy.settings, sandbox } }),
    trimmed: derivePolicy(baseline, { allow: baseline.rules.allow.filter((rule) => !builtInRules.has(rule)) }),
    builtInRules,
    changes,
    mode,
    startTime,
    hazards,
    findObjection,
  });
  const { skipped: skippedRecords, ...source } = replayTranscripts(project, replay, { transcripts, onProgress });
  const { counts, period, usedRules, neededRules } = replay;
  const skipped = { ...skippedRecords, earlierCalls: counts.earlierCalls };

  const protectedCalls = [
    ...severeHazards.flatMap((hazard) =>
      [...hazard.calls, ...hazard.variantCalls, ...hazard.bypassCalls].map((call) => ({ call, hazard })),
    ),
    ...replay.protectedCalls.values(),
  ];
  const prompts = [...replay.prompts.values()];
  const proposals = proposeRules(prompts, { policy, baseline, callCount: counts.calls, protectedCalls, findObjection });
  const targetRules = workspace.settings.find(({ file }) => file.path === target.path)?.rules ?? [];
  const added = [...proposals.promptCounts.keys()].filter(
    (text) => !targetRules.some((rule) => rule.list === 'allow' && rule.text === text),
  );

  const coveredRules = findCoveredRules(project, target, scope, added);
  const needlessRules = new Set(
    editableRules.filter((rule) => coveredRules.has(rule) || (builtInRules.has(rule) && !neededRules.has(rule))),
  );
  // A period without calls is no evidence that a rule is unused.
  const unusedRules =
    counts.calls === 0
      ? []
      : editableRules.filter((rule) => !usedRules.has(rule) && !configuresSandbox(baseline, rule));
  const removed = [...new Set([...needlessRules, ...(prune ? unusedRules : [])])].filter(
    ({ span }) => span.file.path === target.path,
  );
  const replaceableRules = findReplaceableRules(
    baseline,
    editableRules.filter((rule) => !needlessRules.has(rule)),
    findObjection,
    protectedCalls,
  );
  const written = write === true && added.length + removed.length > 0;
  if (written) {
    const after = editAllowRules(target.text ?? '', removed, added);
    writeSourceFile(host, workspace.environment, { path: target.path, before: target.text, after });
  }

  return redactor.redact<Usage>({
    schemaVersion: 1,
    claudeCodeVersion: CLAUDE_CODE_VERSION,
    transcripts: { ...source, from: formatTime(period.from), to: formatTime(period.to) },
    mode: mode ?? current.mode,
    calls: counts.calls,
    prompts: sumCounts(prompts),
    promptsAfter: sumCounts(prompts.filter((prompt) => !proposals.endedPrompts.has(prompt))),
    classifierCalls: counts.classified,
    proposals: [...proposals.promptCounts].map(([rule, count]) => ({ rule, prompts: count })),
    unusedRules: unusedRules.map(serializeRule),
    needlessRules: [...needlessRules].map((rule) => ({
      ...serializeRule(rule),
      coveredBy: coveredRules.get(rule)?.text,
    })),
    replaceableRules: replaceableRules.map(([rule, rules]) => ({ rule, replaces: rules.map(serializeRule) })),
    ...serializeReplay(replay, changes, proposals, redactor),
    comparedCalls: counts.compared,
    differingCalls: counts.disagreements,
    skipped,
    change: { file: target.label, added, removed: removed.map(({ text }) => text), blocker },
    written,
    notExamined: [
      ...listNotExamined(launched),
      ...listUnreadRecords(formatList(source.directories), skipped, counts.unknownTools),
    ],
  });
}
