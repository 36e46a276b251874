import type { Agent } from '../engine/agent.ts';
import { type AgentToolSet, getAgentToolSet } from '../engine/tool-sets.ts';
import { formatDiagnostic } from '../messages/diagnostics.ts';
import { formatReasonDetail } from '../messages/reasons.ts';
import type { Diagnostic } from '../syntax/diagnostic.ts';
import { TOOLS } from '../syntax/tools.ts';
import { findClosestName } from '../util/edit-distance.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import { type AgentFile, getAgentFile } from '../workspace/types.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import { createCountSummary } from './shared/count-summary.ts';

interface Messages {
  'load-error': { diagnostic: Diagnostic };
  'duplicate-name': { shadowedBy: AgentFile };
  'launch-failure': { launchFailure: NonNullable<AgentToolSet['launchFailure']> };
}

/** An agents directory may also contain notes and READMEs. */
const isIntendedAsAgent = ({ file, fields }: AgentFile): boolean =>
  fields.has('name') || fields.has('tools') || /^\W{0,9}(?:name|description|tools):/im.test(file.text.slice(0, 500));

const isDocumentationFile = ({ file }: AgentFile): boolean =>
  /\/(?:[A-Z][A-Z\d_-]*|_[^/]*|readme|index)\.md$/.test(file.path);

function checkLoadError(agent: AgentFile): OccurrenceOf<Messages> | [] {
  const { name, loadError: diagnostic, shadowedBy } = agent;
  if (!diagnostic || shadowedBy) return [];
  const isIntended = isIntendedAsAgent(agent);
  if (!isIntended && isDocumentationFile(agent)) return [];
  const { span, fix } = diagnostic;
  const severity = isIntended ? 'medium' : 'low';
  return { messageId: 'load-error', subject: name, agent: name, severity, span, fix, diagnostic };
}

function checkDuplicateName({ name, origin, span, shadowedBy }: AgentFile): OccurrenceOf<Messages> | [] {
  if (!shadowedBy) return [];
  // Overriding an agent of another origin is often intentional.
  const severity = shadowedBy.origin === origin ? 'medium' : 'low';
  const related = [shadowedBy.span];
  return { messageId: 'duplicate-name', subject: name, agent: name, severity, span, related, shadowedBy };
}

/** A launch that a deny rule or the main agent's `tools` blocks is intentional, and is not reported. */
function checkLaunchFailure({ workspace, policy }: CheckContext, agent: Agent): OccurrenceOf<Messages> | [] {
  const file = getAgentFile(workspace, agent);
  if (!file?.tools) return [];
  const { launchFailure, isLaunchDenied } = getAgentToolSet(policy, agent);
  if (!launchFailure || isLaunchDenied) return [];
  const edits = file.tools.value.flatMap(({ value, span }) => {
    const text = findClosestName(value, TOOLS.keys());
    return text && text !== value && span.length === value.length ? { span, text } : [];
  });
  return {
    messageId: 'launch-failure',
    subject: file.name,
    agent: file.name,
    severity: agent.origin === 'plugin' ? 'low' : 'medium',
    span: file.tools.value[0]?.span ?? file.tools.span,
    fix: edits.length > 0 ? edits : undefined,
    launchFailure,
  };
}

const createExampleFiles = (description: string) => ({
  '.claude/agents/reviewer.md': `---\nname: reviewer\ndescription: ${description}\ntools: Read\n---\nReview the change.\n`,
});

export const agentNotLoadedCheck: Check<Messages> = {
  meta: {
    id: 'agent-not-loaded',
    title: 'Agent that never runs',
    severityRange: ['low', 'medium'],
    threat:
      'Claude Code silently skips an agent file whose frontmatter it cannot read, keeps only one agent of each name, and refuses to launch one whose `tools` names no tool. The work then goes to another agent, which may have every tool.',
    remediation:
      'Give each agent valid frontmatter on line 1, a unique name, and tool names spelled as Claude Code spells them.',
    example: { bad: createExampleFiles('"Fast" reviewer'), good: createExampleFiles('Fast reviewer') },
    canFix: () => true,
  },
  messages: {
    'load-error': {
      summary: createCountSummary('agent file is skipped', 'agent files are skipped'),
      note: ({ subject, diagnostic }) =>
        `This file has ${formatDiagnostic(diagnostic)}, so there is no agent ${formatInlineCode(subject)}.`,
      remediation: (items) =>
        items.some(({ diagnostic }) => diagnostic.code === 'invalid-yaml')
          ? 'Make the frontmatter valid YAML. Write a description of several lines as an indented block after `description: |`.'
          : 'Start the file with `name` and `description`, between two `---` lines.',
    },
    'duplicate-name': {
      summary: createCountSummary(
        'agent file is shadowed by another with the same name',
        'agent files are shadowed by others with the same name',
      ),
      note: ({ subject, shadowedBy }) =>
        `${formatInlineCode(shadowedBy.file.label)} has the name ${formatInlineCode(subject)} too, and Claude Code loads that file instead.`,
      remediation: () => 'Rename one of the two, or delete the one that is not used.',
    },
    'launch-failure': {
      summary: createCountSummary('agent cannot launch', 'agents cannot launch'),
      note: ({ subject, launchFailure }) =>
        `${formatInlineCode(subject)} cannot launch: ${formatReasonDetail(launchFailure)}.`,
      remediation: () => 'List tools by their exact names, with commas between them: `tools: Read, Grep, Glob`.',
      advice: ({ fix }) => fix && `Write ${formatList(fix.map(({ text }) => formatInlineCode(text)))}.`,
    },
  },
  run: (context) => [
    ...context.workspace.agents.flatMap(checkLoadError),
    ...context.workspace.agents.flatMap(checkDuplicateName),
    ...context.policy.agents.flatMap((agent) => checkLaunchFailure(context, agent)),
  ],
};
