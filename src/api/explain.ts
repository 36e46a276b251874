import { createHookIndex, listLiveHooks } from '../analysis/agents/hooks.ts';
import { createSkillGrantFinder } from '../analysis/agents/skill-grants.ts';
import { createExplainer, type ExplainQuery } from '../analysis/explain/explainer.ts';
import { analyzeHazard } from '../analysis/explain/hazard-explainer.ts';
import { MAIN_AGENT_NAME } from '../engine/agent.ts';
import { activateSkill, type CompiledPolicy } from '../engine/compile.ts';
import { findSkill } from '../engine/matchers/named.ts';
import { MODES, type Mode, parseMode } from '../engine/modes.ts';
import type { Verdict } from '../engine/verdict.ts';
import { formatNotExamined } from '../messages/diagnostics.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import {
  type ExplainedCall,
  type ExplainedHazard,
  toExplanation,
  toHazardExplanation,
} from '../report/json/explanation.ts';
import type { Explanation, HazardExplanation } from '../report/json/explanation-types.ts';
import type { Call } from '../syntax/call.ts';
import { parseCallArgument, validateCall } from '../syntax/call-input.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode } from '../util/text.ts';
import type { NotExamined } from '../workspace/types.ts';
import { type Options, openProject, type Project, selectAgents } from './project.ts';

export interface ExplainOptions extends Options {
  agent?: string;
  /** The main conversation's mode. By default, every mode. */
  mode?: Mode;
  /** A skill or command that is active, so that its `allowed-tools` act as allow rules. */
  skill?: string;
  /** The accepted verdicts. A more permissive verdict through a delegate or a skill also fails the expectation. */
  expect?: readonly Verdict[];
}

function applySkillOption(policy: CompiledPolicy, name: string | undefined): CompiledPolicy {
  if (name === undefined) return policy;
  const skill = findSkill(policy, name);
  if (skill) return activateSkill(policy, skill);
  const names = policy.skills.map((candidate) => candidate.name);
  const hint = names.length > 0 ? formatNameHint(name, names) : 'There are none here.';
  throw new AuditError(`there is no skill or command named ${formatInlineCode(name)}. ${hint}`);
}

function selectModes(name: string | undefined): readonly Mode[] {
  if (name === undefined) return MODES;
  const mode = parseMode(name);
  if (mode) return [mode];
  throw new AuditError(`there is no mode named ${formatInlineCode(name)}. ${formatNameHint(name, MODES)}`);
}

/** Lists what is unknown about the selected run. No expectation can be checked while one of its flags is unknown. */
function listInvocationGaps({ workspace, redactor }: Project, hasExpectation: boolean): NotExamined[] | undefined {
  if (!workspace.invocation) return undefined;
  const unknown = workspace.notExamined.find((entry) => entry.code === 'invocation-value' && entry.kind === 'value');
  if (unknown && hasExpectation)
    throw new AuditError(redactor.redact(`\`expect\` cannot be checked: ${formatNotExamined(unknown).reason}`));
  return workspace.notExamined.map(formatNotExamined);
}

function createQuery(options: ExplainOptions) {
  const project = openProject(options);
  const policy = applySkillOption(project.policy, options.skill);
  // A call can contain a credential that is in no settings file.
  const createCallRedactor = (text: string) => project.redactor.withFiles([{ path: '', label: '', text }]);
  const query: ExplainQuery = {
    workspace: project.workspace,
    policy,
    hazards: project.hazards,
    hookIndex: createHookIndex(listLiveHooks(project.workspace)),
    findSkillGrants: createSkillGrantFinder(policy),
    maskSecrets: (text) => createCallRedactor(text).maskSecrets(text),
    agents: selectAgents(project, options.agent),
    modes: selectModes(options.mode),
    expect: options.expect,
  };
  const notExamined = listInvocationGaps(project, options.expect !== undefined);
  return { query, createCallRedactor, notExamined };
}

/** Analyzes one call at a time, so that a caller need not retain the analyses. */
function* generateExplainedCalls(
  rawCalls: readonly (Call | string)[],
  options: ExplainOptions,
): Generator<ExplainedCall> {
  const calls = rawCalls.map((call, index) =>
    validateCall(typeof call === 'string' ? parseCallArgument(call) : call, `call ${index + 1}`),
  );
  const { skill, expect } = options;
  if (expect && calls.length === 0) throw new AuditError('the input has no calls, so `expect` cannot be checked');
  const { query, createCallRedactor, notExamined } = createQuery(options);
  const analyzeCall = createExplainer(query);
  for (const call of calls)
    yield { analysis: analyzeCall(call), skill, notExamined, redactor: createCallRedactor(JSON.stringify(call)) };
}

/** Analyzes `call` for `options.agent`, or for every agent. A string is parsed as on the command line. */
export const explainCall = (call: Call | string, options: ExplainOptions): ExplainedCall =>
  generateExplainedCalls([call], options).next().value;

/** Analyzes each of `calls` for `options.agent`, or for the main conversation. */
export const explainCalls = (calls: readonly (Call | string)[], options: ExplainOptions): Iterable<ExplainedCall> =>
  generateExplainedCalls(calls, { ...options, agent: options.agent ?? MAIN_AGENT_NAME });

export const runExplain = (call: Call | string, options: ExplainOptions = {}): Explanation =>
  toExplanation(explainCall(call, options));

export const runExplainAll = (calls: readonly (Call | string)[], options: ExplainOptions = {}): Explanation[] =>
  Array.from(explainCalls(calls, options), toExplanation);

/** Analyzes the hazard `id` for `options.agent`, or for every agent. */
export function explainHazard(id: string, options: ExplainOptions): ExplainedHazard {
  const { query, createCallRedactor, notExamined } = createQuery(options);
  const hazard = query.hazards.find((candidate) => candidate.id === id);
  if (!hazard) {
    const ids = query.hazards.map((candidate) => candidate.id);
    throw new AuditError(`there is no hazard named ${formatInlineCode(id)}. ${formatNameHint(id, ids)}`);
  }
  const redactor = createCallRedactor(JSON.stringify(hazard.calls));
  return { analysis: analyzeHazard(query, hazard), skill: options.skill, notExamined, redactor };
}

export const runExplainHazard = (id: string, options: ExplainOptions = {}): HazardExplanation =>
  toHazardExplanation(explainHazard(id, options));
