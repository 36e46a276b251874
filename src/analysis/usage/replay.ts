import { findAgent, UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, compilePolicy, ParseCache } from '../../engine/compile.ts';
import { decide, decideInMode } from '../../engine/decide.ts';
import type { Decision } from '../../engine/decision.ts';
import { getEffectiveMode, type Mode } from '../../engine/modes.ts';
import type { Rule } from '../../engine/rule.ts';
import { isMorePermissive, type Verdict } from '../../engine/verdict.ts';
import type { Call } from '../../syntax/call.ts';
import { getToolKind } from '../../syntax/tools.ts';
import { getOrCompute, memoize } from '../../util/cache.ts';
import type { RecordedCall } from '../../workspace/transcripts/reader.ts';
import { findMatchingHazards } from '../hazards/classify.ts';
import type { Hazard } from '../hazards/types.ts';
import { type CallGate, findCallGate, isDisagreement, isExplainedBySettings } from './history.ts';
import { classifyPrompt, getPromptClassKey, type PromptClass } from './prompts.ts';
import type { FindObjection, ProtectedCall } from './rule-safety.ts';

/** A policy to compare with the baseline. With `mode`, every session is in that mode. */
export interface PolicyChange {
  name: 'claude-args' | 'suggest';
  policy: CompiledPolicy;
  mode?: Mode;
}

export interface ReplayOptions {
  /** The settings files, without launch flags. */
  baseline: CompiledPolicy;
  /** The policy and mode under which prompts are counted. */
  current: Omit<PolicyChange, 'name'>;
  /** `current.policy` with the sandbox enabled. */
  sandboxed: CompiledPolicy;
  /** `baseline` without `builtInRules`, the allow rules for commands that Claude Code approves by itself. */
  trimmed: CompiledPolicy;
  builtInRules: ReadonlySet<Rule>;
  changes: readonly PolicyChange[];
  /** Replaces the recorded mode of every call. */
  mode?: Mode;
  /** Of the calls before this time, only refusals count. */
  startTime?: number;
  hazards: readonly Hazard[];
  findObjection: FindObjection;
}

export interface CostGroup {
  change: PolicyChange;
  decision: Pick<Decision, 'verdict' | 'reason'>;
  call: Call;
  count: number;
}

export interface HazardHistory {
  gateCounts: Record<CallGate, number>;
  /** The latest calls, newest first. */
  calls: (RecordedCall & { mode: Mode; gate: CallGate })[];
}

export interface Disagreement {
  recorded: RecordedCall;
  recordedVerdict: Verdict;
  predicted: Pick<Decision, 'verdict' | 'reason'>;
  isExplainedBySettings: boolean;
  count: number;
}

/** The results that repeated calls share. */
interface CallAnalysis {
  call: Call;
  /** Under the baseline, in the recorded mode. */
  decision: Decision;
  verdict: Verdict;
  prompt?: PromptClass;
  isEndedBySandbox: boolean;
  costs: CostGroup[];
  hazards: Hazard[];
}

/** A batch ends at either limit, and its caches are then released. */
const MAX_BATCH_CALLS = 2000;
const MAX_BATCH_CHARACTERS = 500_000;
/** Beyond this number of classes, a new prompt that needs an exact rule is counted without that rule. */
const MAX_PROMPT_CLASSES = 20_000;
const MAX_PROTECTED_HAZARD_CALLS = 5000;
const MAX_LISTED_HAZARD_CALLS = 20;
const MAX_DISAGREEMENTS = 200;

function createBatch() {
  const parseCache = new ParseCache();
  return {
    copyPolicy: memoize(({ data, environment }: CompiledPolicy) =>
      compilePolicy(data, { realPath: environment.realPath, parseCache }),
    ),
    analyses: new Map<string, CallAnalysis>(),
    characterCount: 0,
  };
}

/** Accumulates the verdicts of a stream of calls, in memory that does not grow with the size of the calls. */
export class Replay {
  readonly counts = { calls: 0, earlierCalls: 0, classified: 0, compared: 0, disagreements: 0, unknownTools: 0 };
  readonly period: { from?: number; to?: number } = {};
  readonly prompts = new Map<string, PromptClass>();
  readonly usedRules = new Set<Rule>();
  /** The built-in rules without which a recorded call would have another verdict. */
  readonly neededRules = new Set<Rule>();
  readonly protectedCalls = new Map<string, ProtectedCall>();
  readonly hazardHistories = new Map<Hazard, HazardHistory>();
  readonly costs = new Map<string, CostGroup>();
  readonly disagreements = new Map<string, Disagreement>();
  #batch = createBatch();

  constructor(private readonly options: ReplayOptions) {}

  addCall(recorded: RecordedCall): void {
    const { call, agent, time, result } = recorded;
    const callKey = JSON.stringify(call);
    if (result?.isRefusedByPerson) this.protectedCalls.set(callKey, { call });
    if (this.options.startTime !== undefined && (time ?? 0) < this.options.startTime) {
      this.counts.earlierCalls++;
      return;
    }
    this.counts.calls++;
    if (time) {
      this.period.from = Math.min(time, this.period.from ?? time);
      this.period.to = Math.max(time, this.period.to ?? time);
    }
    if (recorded.isPlanAccess) return;
    if (this.#batch.analyses.size >= MAX_BATCH_CALLS || this.#batch.characterCount >= MAX_BATCH_CHARACTERS)
      this.#batch = createBatch();
    const mode = recorded.mode ?? this.options.baseline.startMode.headless;
    const analysis = getOrCompute(this.#batch.analyses, `${agent}\0${mode}\0${callKey}`, (key) => {
      this.#batch.characterCount += key.length;
      return this.#analyzeCall(call, agent, mode);
    });
    if (analysis.verdict === 'classifier') this.counts.classified++;
    if (analysis.prompt) {
      analysis.prompt.count++;
      if (analysis.isEndedBySandbox) analysis.prompt.sandboxCount++;
    }
    for (const cost of analysis.costs) cost.count++;
    for (const hazard of analysis.hazards) {
      this.#addHazardCall(hazard, { ...recorded, mode, gate: findCallGate(analysis.decision, mode, result) });
      if (hazard.severity !== 'low' && this.protectedCalls.size < MAX_PROTECTED_HAZARD_CALLS)
        getOrCompute(this.protectedCalls, callKey, () => ({ call, hazard }));
    }
    if (analysis.decision.reason.code === 'unknown-tool') this.counts.unknownTools++;
    else this.#compareDecisions(recorded, analysis);
  }

  #analyzeCall(call: Call, agentName: string, recordedMode: Mode): CallAnalysis {
    const { baseline, current, sandboxed, trimmed, builtInRules, changes, hazards, findObjection } = this.options;
    const { copyPolicy } = this.#batch;
    const getAgent = (policy: CompiledPolicy) => findAgent(policy, agentName) ?? UNRESTRICTED_AGENT;
    const decideWithTool = (policy: CompiledPolicy, mode: Mode) =>
      decideInMode(copyPolicy(policy), getEffectiveMode(policy, getAgent(policy), mode), call);
    const decideForAgent = (policy: CompiledPolicy, mode: Mode) =>
      decide(copyPolicy(policy), getAgent(policy), mode, call);
    // The transcript proves that the tool existed, as that of a connector does without any configuration file.
    const { code } = decideForAgent(baseline, recordedMode).reason;
    const decideUnder =
      code === 'unknown-mcp-server' || code === 'search-replaced-by-bash' ? decideWithTool : decideForAgent;

    const baselineMode = this.options.mode ?? recordedMode;
    const { matchedRules } = decideWithTool(baseline, baselineMode);
    for (const rule of matchedRules) this.usedRules.add(rule);
    const matchedBuiltInRules = matchedRules.filter((rule) => builtInRules.has(rule));
    if (matchedBuiltInRules.length > 0) {
      // A part that would prompt counts even if another part does too, because a proposal may approve that other part.
      for (const [index, part] of (decideWithTool(trimmed, 'default').subcommands ?? []).entries()) {
        const { rule } = decideWithTool(baseline, 'default').subcommands?.[index]?.reason ?? {};
        if (part.verdict !== 'allow' && rule) for (const each of matchedBuiltInRules) this.neededRules.add(each);
      }
    }

    const baselineVerdict = decideUnder(baseline, baselineMode).verdict;
    const costs = changes.flatMap((change) => {
      const { verdict, reason } = decideUnder(change.policy, this.options.mode ?? change.mode ?? recordedMode);
      if (verdict === 'classifier' || !isMorePermissive(baselineVerdict, verdict)) return [];
      const key = [change.name, verdict, reason.code, reason.rule?.text ?? call.tool].join('\0');
      return getOrCompute(this.costs, key, () => ({ change, decision: { verdict, reason }, call, count: 0 }));
    });

    const mode = this.options.mode ?? current.mode ?? recordedMode;
    const decision = decideUnder(current.policy, mode);
    const evaluation = { agent: getAgent(current.policy), mode, call, decision };
    const isPrompt = decision.verdict === 'ask';
    return {
      call,
      decision: decideUnder(baseline, recordedMode),
      verdict: decision.verdict,
      prompt: isPrompt
        ? this.#addPrompt(classifyPrompt(copyPolicy(current.policy), evaluation, findObjection))
        : undefined,
      isEndedBySandbox:
        isPrompt && getToolKind(call.tool) === 'shell' && decideUnder(sandboxed, mode).verdict === 'allow',
      costs,
      hazards: findMatchingHazards(copyPolicy(baseline), hazards, call),
    };
  }

  #addPrompt(prompt: PromptClass): PromptClass {
    const isOverLimit =
      this.prompts.size >= MAX_PROMPT_CLASSES &&
      !prompt.candidates[0].isPrefix &&
      !this.prompts.has(getPromptClassKey(prompt));
    const stored = isOverLimit ? { ...prompt, rules: undefined } : prompt;
    return getOrCompute(this.prompts, getPromptClassKey(stored), () => stored);
  }

  #addHazardCall(hazard: Hazard, hazardCall: HazardHistory['calls'][number]): void {
    const { gateCounts, calls } = getOrCompute(
      this.hazardHistories,
      hazard,
      (): HazardHistory => ({
        gateCounts: { person: 0, rule: 0, classifier: 0, nothing: 0 },
        calls: [],
      }),
    );
    gateCounts[hazardCall.gate]++;
    calls.push(hazardCall);
    calls.sort((a, b) => (b.time ?? 0) - (a.time ?? 0)).splice(MAX_LISTED_HAZARD_CALLS);
  }

  #compareDecisions(recorded: RecordedCall, { call, decision }: CallAnalysis): void {
    const recordedDecision = recorded.result?.decision;
    // A hook's own code decides, which the settings do not show.
    if (!recordedDecision || recordedDecision.basis === 'hook') return;
    this.counts.compared++;
    if (!isDisagreement(recordedDecision, decision)) return;
    this.counts.disagreements++;
    const { verdict, reason } = decision;
    const isExplained = isExplainedBySettings(recordedDecision, decision);
    // Explained differences get half of the list, so that they cannot displace the others.
    const hasCapacity = this.disagreements.size < MAX_DISAGREEMENTS / (isExplained ? 2 : 1);
    const key = JSON.stringify([call, recorded.version, recordedDecision.verdict, verdict]);
    const existing = this.disagreements.get(key);
    if (existing) existing.count++;
    else if (hasCapacity) {
      this.disagreements.set(key, {
        recorded,
        recordedVerdict: recordedDecision.verdict,
        predicted: { verdict, reason },
        isExplainedBySettings: isExplained,
        count: 1,
      });
    }
  }
}
