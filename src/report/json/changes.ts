import type { DiffAnalysis, Widening } from '../../analysis/diff/analyze-diff.ts';
import {
  type AgentChange,
  type ChangeLocation,
  type ConfigChange,
  serializeCanonically,
} from '../../analysis/diff/config-change.ts';
import type { PermissionEscalation } from '../../analysis/diff/escalations.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { formatPathLabel, type ProjectEnvironment } from '../../engine/environment.ts';
import { MODES } from '../../engine/modes.ts';
import type { Verdict } from '../../engine/verdict.ts';
import type { Relaxation } from '../../gate/relaxations.ts';
import { formatDiagnostic } from '../../messages/diagnostics.ts';
import { formatReason } from '../../messages/reasons.ts';
import { toPlainValue } from '../../syntax/document.ts';
import { parseRule } from '../../syntax/rule.ts';
import { getLocation } from '../../syntax/span.ts';
import { formatCount, formatInlineCode, formatList } from '../../util/text.ts';
import type { Redactor } from '../redaction.ts';
import { capitalize } from '../text.ts';
import type { Change, ChangeKind, Diff, Effect, Escalation } from './diff-types.ts';
import { serializeWitness } from './findings.ts';
import { formatRelaxation } from './relaxations.ts';
import { formatAgentName, formatGain, formatWorstEffect } from './widenings.ts';

const MAX_VALUE_LENGTH = 120;

const RULE_PREDICATES = {
  'rule-added': 'was added',
  'rule-removed': 'was removed',
  'rule-activated': 'is now in force, since its file loads again',
  'rule-deactivated': 'is no longer in force',
  'rule-moved': 'now follows other rules, which changes what it excludes',
  'rule-rewritten': 'switched between `x *` and `x:*`, which changes the rule that decides `x`',
  'rule-narrowed': 'no longer decides all that it did',
};

const VERDICT_QUALIFIERS: [Verdict, string][] = [
  ['allow', ''],
  ['classifier', 'through the classifier '],
  ['ask', 'after a prompt '],
];

/** A long object is not quoted, because truncating it could leave part of a credential that masking no longer matches. */
const formatValue = (value: unknown): string =>
  typeof value === 'object' && value !== null && JSON.stringify(value).length > MAX_VALUE_LENGTH
    ? 'another value'
    : formatInlineCode(typeof value === 'string' ? value : JSON.stringify(value));
const formatOwner = (name: string | undefined) => (name ? ` of ${formatInlineCode(name)}` : '');
const formatSessionModes = ({ interactive, headless }: CompiledPolicy['startMode']) =>
  interactive === headless ? interactive : `${interactive} (${headless} when headless)`;

function formatAgentChange(name: string, change: AgentChange): string {
  switch (change.code) {
    case 'agent-added':
      return `The agent ${name} is new.`;
    case 'agent-renamed':
      return `The agent ${formatInlineCode(change.baseName)} is now named ${name}.`;
    case 'agent-removed':
      return `The agent ${name} was removed.`;
    case 'agent-dropped':
      return `The agent ${name} no longer loads: it has ${formatDiagnostic(change.diagnostic)}.`;
    case 'agent-redefined':
      return `${name} is now defined by ${formatInlineCode(change.file.label)}.`;
    case 'tool-list-added':
      return `${name} now has a \`tools\` list.`;
    case 'tool-list-removed':
      return `${name} no longer has a \`tools\` list that limits it, so it has every tool.`;
    case 'tool-entry-added':
    case 'tool-entry-removed': {
      const { tool, specifier } = parseRule(change.entry);
      const suffix =
        specifier && tool !== 'Agent' ? `, which stands for all of ${tool}: the pattern limits nothing` : '';
      return `${formatInlineCode(change.entry)} was ${change.removed ? 'removed from' : 'added to'} the \`${change.field}\` of ${name}${suffix}.`;
    }
    case 'agent-field-changed':
      return `The \`${change.field}\` of ${name} ${change.head.length > 0 ? `is now ${formatInlineCode(change.head.join(', '))}` : 'is no longer set'}.`;
  }
}

function getDefinitionFields(change: ConfigChange): Record<string, unknown> {
  if ('hook' in change) return { ...(toPlainValue(change.hook.node) as object), matcher: change.hook.matcher };
  return 'server' in change ? (toPlainValue(change.server.node) as Record<string, unknown>) : {};
}

/** Names the fields in which a hook or an MCP server differs from the one that it replaces. */
function formatChangedFields(change: ConfigChange): string {
  if (!change.predecessor) return '';
  const [before, after] = [getDefinitionFields(change.predecessor), getDefinitionFields(change)];
  const fields = Object.keys({ ...before, ...after })
    .filter((key) => serializeCanonically(before[key]) !== serializeCanonically(after[key]))
    .map((key) => {
      const previous = typeof before[key] === 'string' && before[key] ? ` (was ${formatValue(before[key])})` : '';
      return formatInlineCode(key) + previous;
    });
  return fields.length > 0 ? ` in its ${formatList(fields)}` : '';
}

function describeChange(
  change: ConfigChange,
  formatPath: (path: string) => string,
): [kind: ChangeKind, message: string] {
  const verb = change.removed ? 'removed' : change.predecessor ? 'changed' : 'added';
  switch (change.code) {
    case 'rule-added':
    case 'rule-removed':
    case 'rule-activated':
    case 'rule-deactivated':
    case 'rule-narrowed':
    case 'rule-moved':
    case 'rule-rewritten':
      return [
        'rule',
        `The ${change.rule.list} rule ${formatInlineCode(change.rule.text)} ${RULE_PREDICATES[change.code]}.`,
      ];
    case 'file-deleted':
    case 'file-dropped': {
      const predicate =
        change.code === 'file-dropped'
          ? `is now skipped whole: it has ${formatDiagnostic(change.diagnostic)}`
          : 'was deleted';
      return [
        'file',
        `${formatInlineCode(change.file.label)}, which held ${formatCount(change.rules.length, 'rule')}, ${predicate}.`,
      ];
    }
    case 'setting-set':
      return ['setting', `${formatInlineCode(change.key)} is now ${formatValue(change.head)}.`];
    case 'setting-unset':
      return ['setting', `${formatInlineCode(change.key)} is no longer set.`];
    case 'setting-entry-added':
    case 'setting-entry-removed':
      return [
        'setting',
        `${formatValue(change.value)} was ${verb} ${change.removed ? 'from' : 'to'} ${formatInlineCode(change.key)}.`,
      ];
    case 'script-changed':
      return [
        'script',
        `${formatInlineCode(formatPath(change.path))}, which a hook or another startup command uses, was ${change.status}.`,
      ];
    case 'package-script-changed':
      return [
        'script',
        `${formatInlineCode(change.command)}, which runs with no prompt, ${change.status === 'added' ? 'runs this' : 'now runs a changed'} package script.`,
      ];
    case 'plugin-file-changed':
      return ['plugin', `The plugin file ${formatInlineCode(formatPath(change.path))} was ${change.status}.`];
    case 'skill-command-added':
      return [
        'skill',
        `The skill ${formatInlineCode(change.skill)} now runs ${formatInlineCode(change.command)} when it loads.`,
      ];
    case 'skill-field-changed':
      return ['skill', `The skill ${formatInlineCode(change.skill)} no longer sets ${formatInlineCode(change.field)}.`];
    case 'directory-added':
    case 'directory-removed':
      return [
        'setting',
        `${formatInlineCode(change.directory)} was ${verb} ${change.removed ? 'from' : 'to'} \`additionalDirectories\`.`,
      ];
    case 'start-mode-changed':
      if (change.head.request && change.head.request.status !== 'applied')
        return [
          'start-mode',
          `\`defaultMode\` now requests ${formatInlineCode(change.head.request.value)}, which only some releases ignore in a project.`,
        ];
      return [
        'start-mode',
        `Claude Code now starts in ${formatSessionModes(change.head)}, not in ${formatSessionModes(change.base)}.`,
      ];
    case 'hook-added':
    case 'hook-removed': {
      const { event, matcher, action, agent, skill } = change.hook;
      const scope = formatOwner(skill ? `/${skill}` : agent) + (matcher && ` for ${formatInlineCode(matcher)}`);
      return [
        'hook',
        `The ${event} hook ${formatInlineCode(action)}${scope} was ${verb}${formatChangedFields(change)}.`,
      ];
    }
    case 'mcp-server-added':
    case 'mcp-server-removed': {
      const server = formatInlineCode(change.server.name) + formatOwner(change.ownerAgent);
      return [
        'mcp-server',
        `The MCP server ${server} (${formatInlineCode(change.server.target)}) was ${verb}${formatChangedFields(change)}.`,
      ];
    }
    case 'skill-rule-added':
    case 'skill-rule-removed':
      return [
        'skill',
        `${formatInlineCode(change.rule.text)} in the \`allowed-tools\` of the skill ${formatInlineCode(change.skill)} was ${verb}.`,
      ];
    case 'unattributed':
      return ['file', 'Several edits work together, or a symlink changed.'];
    default:
      return ['agent', formatAgentChange(formatInlineCode(change.agent), change)];
  }
}

function formatEscalation(escalation: PermissionEscalation): string {
  const { agents, capabilities, verdicts, wasAlreadyReachable, witness } = escalation;
  const names = agents.map(({ name }) => formatAgentName(name));
  const titles = escalation.widening
    ? [formatGain(escalation.widening, witness.call)]
    : capabilities.map(({ title }) => title);
  const verb = wasAlreadyReachable ? `now ${agents.length > 1 ? 'have' : 'has'} one more way to` : 'can now';
  const conditions = VERDICT_QUALIFIERS.flatMap(([verdict, qualifier]) => {
    const modes = MODES.filter((mode) => verdicts[mode] === verdict);
    return modes.length > 0 ? `${qualifier}in ${modes.length === MODES.length ? 'every mode' : formatList(modes)}` : [];
  });
  const subject =
    names.length > 3 ? `${names.slice(0, 2).join(', ')} and ${names.length - 2} more agents` : formatList(names);
  return `${witness.via ? `By delegating, ${subject}` : capitalize(subject)} ${verb} ${formatList(titles, { maxCount: 4 })} ${conditions.join('; ')}.`;
}

const serializeEffect = (escalation: PermissionEscalation): Effect => ({
  message: formatEscalation(escalation),
  agents: escalation.agents.map(({ name }) => name),
  hazards: escalation.capabilities.map(({ id }) => id),
  verdicts: escalation.verdicts,
  witness: serializeWitness(escalation.witness),
  was: escalation.baseVerdict,
  wasMode: escalation.baseMode,
  reason: formatReason(escalation.witness.decision),
});

/** `redactor` must know the secrets of both revisions, because excerpts quote both. Paths are relative to `environment`. */
export function serializeDiff(
  redactor: Redactor,
  environment: ProjectEnvironment,
  analysis: DiffAnalysis,
  relaxations: readonly Relaxation[],
): Pick<Diff, 'loosened' | 'weakened' | 'tightened' | 'changes'> {
  const formatPath = (path: string) => formatPathLabel(environment, path);
  const createChange = ({ span, removed }: ChangeLocation, kind: ChangeKind, message: string): Change => ({
    kind,
    message,
    location: span && { ...getLocation(span), file: span.file.path ? formatPath(span.file.path) : span.file.label },
    excerpt: span && redactor.createExcerpt(span),
    removed,
  });
  const serializeChange = (change: ConfigChange) => createChange(change, ...describeChange(change, formatPath));
  function serializeWidening(widening: Widening): Escalation {
    const { cause, severity, escalations, directory, invocation, isSharedOnly } = widening;
    return {
      severity,
      summary: formatWorstEffect(widening),
      cause: serializeChange(cause),
      directory: directory && formatPath(directory),
      invocation,
      skill: cause.code === 'skill-rule-added' ? cause.skill : undefined,
      sources: isSharedOnly ? ['project'] : undefined,
      effects: escalations.map(serializeEffect),
    };
  }
  return {
    loosened: analysis.widenings.map(serializeWidening),
    weakened: relaxations.map((change) => ({
      ...createChange(change, 'fingerprint' in change ? 'baseline' : 'policy', formatRelaxation(change)),
      severity: 'high',
    })),
    tightened: analysis.tightened.map(({ id, title }) => ({ id, title })),
    changes: analysis.otherChanges.map(serializeChange),
  };
}
