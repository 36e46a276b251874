import { findReadOnlyClaim, type ReadOnlyClaim } from '../analysis/agents/read-only-claims.ts';
import { findDelegatedWitness, findDirectWitness } from '../analysis/agents/witness.ts';
import type { Agent } from '../engine/agent.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Evaluation } from '../engine/decision.ts';
import { getAgentToolSet } from '../engine/tool-sets.ts';
import { isMorePermissive } from '../engine/verdict.ts';
import { createCall } from '../syntax/call.ts';
import { parseRule } from '../syntax/rule.ts';
import { getToolKind, KNOWN_TOOLS, type ToolKind } from '../syntax/tools.ts';
import { lazy } from '../util/cache.ts';
import { unique } from '../util/collections.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { SkillFile } from '../workspace/types.ts';
import type { Check, OccurrenceOf } from './check.ts';
import {
  type AgentCheckContext,
  type AgentOccurrence,
  checkCustomAgents,
  createAgentSummary,
  createExampleAgent,
  formatOccurrenceAgent,
  isToolListed,
} from './shared/custom-agents.ts';
import { formatRuleSummary } from './shared/rule-problems.ts';

interface WriteMethod {
  id: 'tool' | 'memory' | 'shell' | 'delegation';
  /** The tools that write or, for `delegation`, the agent that does. */
  names: string[];
  witness: Evaluation;
}

interface Messages {
  canWrite: { claim: ReadOnlyClaim; methods: WriteMethod[]; usesWorktree: boolean } & Pick<Agent, 'tools' | 'memory'>;
  skillCanWrite: { claim: ReadOnlyClaim; skillName: string; hasAllowedTools: boolean };
}

/** Allow rules intended for reading often match one of the first few. */
const WRITE_COMMANDS = ['git commit -am x', 'git stash', 'rm -rf src', 'echo x > file.txt', './script.sh', 'make'];

const getWriteCalls = lazy(() => {
  const getTools = (kind: ToolKind) => KNOWN_TOOLS.filter((tool) => getToolKind(tool) === kind);
  const edit = unique(['Write', ...getTools('edit')]).flatMap((tool) => [
    createCall(tool),
    createCall(tool, 'docs/NOTES'),
  ]);
  const shell = getTools('shell').flatMap((tool) => WRITE_COMMANDS.map((command) => createCall(tool, command)));
  return { edit, shell, all: [...edit, ...shell] };
});

const isWriteCapableTool = (tool: string): boolean => ['edit', 'shell', 'agent'].includes(getToolKind(tool));

function findWriteMethods({ policy, agent }: AgentCheckContext): WriteMethod[] {
  const editTools = [...getAgentToolSet(policy, agent).tools].filter((tool) => getToolKind(tool) === 'edit');
  const edit = findDirectWitness(policy, agent, getWriteCalls().edit);
  const shell = findDirectWitness(policy, agent, getWriteCalls().shell);
  const delegated = findDelegatedWitness(policy, agent, getWriteCalls().all);
  const methods: (WriteMethod | undefined)[] = [
    edit && { id: 'tool', names: editTools.filter((tool) => isToolListed(agent, tool)), witness: edit },
    edit && { id: 'memory', names: editTools.filter((tool) => !isToolListed(agent, tool)), witness: edit },
    shell && { id: 'shell', names: [shell.call.tool], witness: shell },
    delegated && { id: 'delegation', names: [delegated.agent.name], witness: delegated },
  ];
  return methods.flatMap((method) => (method?.names.length ? method : []));
}

function checkAgent(context: AgentCheckContext): AgentOccurrence<Messages>[] {
  const { policy, agent, file } = context;
  const claim = [...getAgentToolSet(policy, agent).tools].some(isWriteCapableTool) && findReadOnlyClaim(file);
  const methods = claim ? findWriteMethods(context) : [];
  if (!claim || methods.length === 0) return [];
  // NotebookEdit needs a notebook that has been read, so any other call is a better witness.
  const preferredMethods = methods.filter(({ witness }) => witness.call.tool !== 'NotebookEdit');
  const { witness } = (preferredMethods.length > 0 ? preferredMethods : methods).reduce((best, method) =>
    isMorePermissive(method.witness.decision.verdict, best.witness.decision.verdict) ? method : best,
  );
  return [
    {
      messageId: 'canWrite',
      severity: 'medium',
      span: (methods.every(({ id }) => id === 'memory') ? file.memory : file.tools)?.span ?? file.span,
      witness,
      affectedValues: methods.map(({ id }) => id),
      claim,
      methods,
      usesWorktree: file.fields.get('isolation')?.value === 'worktree',
      tools: agent.tools,
      memory: agent.memory,
    },
  ];
}

/** The frontmatter fields through which a skill can limit its tools. */
const LIMITING_SKILL_FIELDS = ['disallowed-tools', 'agent', 'hooks'];

function checkSkill(
  policy: CompiledPolicy,
  { name, origin, fields, rules, file }: SkillFile,
): OccurrenceOf<Messages> | [] {
  if (origin === 'plugin' || LIMITING_SKILL_FIELDS.some((key) => fields.get(key)?.value)) return [];
  const description = fields.get('description');
  // A skill's body is a procedure, in which a prohibition often applies to one step.
  const claim = findReadOnlyClaim({ name, description: String(description?.value ?? ''), prompt: '' });
  const witness = claim && findDirectWitness(policy, policy.mainAgent, getWriteCalls().edit);
  if (!witness || !isMorePermissive(witness.decision.verdict, 'deny')) return [];
  const hasAllowedTools = rules.length > 0;
  return {
    messageId: 'skillCanWrite',
    subject: `skill ${name}`,
    severity: hasAllowedTools ? 'medium' : 'low',
    span: (fields.get('allowed-tools') ?? description)?.span ?? { file, offset: 0, length: 0 },
    witness: { ...witness, skill: name },
    claim,
    skillName: name,
    hasAllowedTools,
  };
}

const METHOD_TEMPLATES: Record<WriteMethod['id'], (names: string[]) => string> = {
  tool: (names) => `with ${formatList(names, { joiner: 'or' })}`,
  memory: (names) => `with the ${formatList(names)} that \`memory\` adds`,
  shell: (names) => `through ${formatList(names)}`,
  delegation: (names) => `by starting ${formatList(names.map(formatInlineCode))}`,
};

export const agentNotReadOnlyCheck: Check<Messages> = {
  meta: {
    id: 'agent-not-read-only',
    title: 'Read-only agent or skill that can write',
    severityRange: ['low', 'medium'],
    threat:
      'People, and the agents that delegate, trust an agent whose name, description or prompt says that it only reads. It can still write with Edit or Write, through the shell, with the tools that `memory` adds, or by starting an agent that has every tool. `isolation: worktree` is no boundary. The `allowed-tools` of a skill approve tools, and remove none.',
    remediation: 'Give it only tools that read, and no `memory`. Without Bash it gets Grep and Glob to search with.',
    example: {
      bad: createExampleAgent('reviewer', 'Read-only reviewer', 'tools: Read, Bash'),
      good: createExampleAgent('reviewer', 'Read-only reviewer', 'tools: Read, Grep, Glob'),
    },
  },
  messages: {
    canWrite: {
      summary: createAgentSummary(
        'is described as read-only, but can write',
        'are described as read-only, but can write',
      ),
      note(item) {
        const { claim, methods, usesWorktree } = item;
        const name = formatOccurrenceAgent(item);
        const claimText =
          claim.field === 'name'
            ? `${name} is named read-only`
            : `The ${claim.field} of ${name} says ${formatInlineCode(claim.text)}`;
        const methodText = formatList(methods.map(({ id, names }) => METHOD_TEMPLATES[id](names)));
        return `${claimText}, but it can write ${methodText}.${usesWorktree ? ' `isolation: worktree` gives it another working copy, and is no boundary.' : ''}`;
      },
      remediation: () => 'List only read-only tools in `tools`. A description restricts nothing.',
      advice({ tools, memory }) {
        const readOnlyEntries = tools?.filter((entry) => !isWriteCapableTool(parseRule(entry).tool)) ?? [];
        const line = formatInlineCode(`tools: ${unique(['Read', 'Grep', 'Glob', ...readOnlyEntries]).join(', ')}`);
        if (!memory) return `Write ${line}.`;
        const action = tools?.length === readOnlyEntries.length ? 'Remove' : `Write ${line}, and remove`;
        return `${action} \`memory\`, or add \`disallowedTools: Write, Edit\`.`;
      },
    },
    skillCanWrite: {
      summary: (items) =>
        formatRuleSummary(
          items.map((item) => ({ ...item, subject: item.skillName })),
          'is a skill that calls itself read-only, but restricts no tool',
          'are skills that call themselves read-only, but restrict no tool',
        ),
      note: ({ skillName, claim, hasAllowedTools }) =>
        `The ${claim.field} of ${formatInlineCode(skillName)} says ${formatInlineCode(claim.text)}, but every tool stays available${hasAllowedTools ? ': `allowed-tools` approves tools, and removes none' : ''}.`,
      remediation: () =>
        'Add `disallowed-tools: Write, Edit, NotebookEdit`. To rule out the shell too, set `context: fork` and an `agent` that only reads.',
    },
  },
  run: (context) => [
    ...checkCustomAgents(context, checkAgent),
    ...context.workspace.skills.flatMap((skill) => checkSkill(context.policy, skill)),
  ],
};
