import keywords from '../../rules/command-keywords.json' with { type: 'json' };
import {
  findFirstAllowedEffect,
  getPermittedEffectsByRule,
  isAllowedByRule,
  type PermittedEffect,
} from '../analysis/commands/permitted-effects.ts';
import type { Occurrence } from '../analysis/problem.ts';
import { createSampleCalls } from '../analysis/rules/sample-calls.ts';
import { findUnintendedHost } from '../analysis/rules/specifiers/domain.ts';
import { isMcpServerRule } from '../analysis/rules/specifiers/tool.ts';
import { isAnyCommandContained } from '../analysis/sandbox/containment.ts';
import type { Severity } from '../config/severity.ts';
import { UNRESTRICTED_AGENT } from '../engine/agent.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import { decide } from '../engine/decide.ts';
import { toAbsolutePath } from '../engine/environment.ts';
import type { Rule } from '../engine/rule.ts';
import type { RuleIndex } from '../engine/rule-index.ts';
import { type Call, createCall, formatCall } from '../syntax/call.ts';
import { getRuleTool, getToolKind } from '../syntax/tools.ts';
import { type Group, uniqueBy } from '../util/collections.ts';
import { getPathWithin } from '../util/paths.ts';
import { formatInlineCode } from '../util/text.ts';
import { isSettingsFileDropped } from '../workspace/types.ts';
import type { Check, CheckContext, MessageTemplate, OccurrenceOf } from './check.ts';
import {
  createExampleRules,
  evaluateMainAgentCall,
  formatAbbreviatedRule,
  formatCodeOrFallback,
  formatRuleSummary,
} from './shared/rule-problems.ts';

type RuleMessageId =
  'anyCommand' | 'anyScript' | 'implicitWildcard' | 'shellGlob' | 'anyFile' | 'anyHost' | 'wholeServer';
type AllowedCallData = { rule: Rule; allowedCall: Call };
type BroadAllowMessages = Record<RuleMessageId, AllowedCallData> & { homeAsWorkingDirectory: unknown };
type RuleOccurrence = Occurrence & AllowedCallData & { messageId: RuleMessageId };

const PRIVATE_KEY_PATH = '~/.ssh/id_rsa';
const ARBITRARY_PATH = '~/elsewhere/any-file';

const createOccurrence = (
  policy: CompiledPolicy,
  rule: Rule,
  messageId: RuleMessageId,
  severity: Severity,
  allowedCall: Call,
): RuleOccurrence => ({
  messageId,
  rule,
  subject: rule.text,
  span: rule.span,
  severity: messageId === 'anyCommand' && severity === 'medium' && !isAnyCommandContained(policy) ? 'high' : severity,
  allowedCall,
  witness: evaluateMainAgentCall(policy, allowedCall),
});

const isImplicitEffect = ({ isImplicit, effect }: PermittedEffect): boolean =>
  isImplicit && effect !== 'writeByFlag' && effect !== 'unknown';

/** A `*` in a path, outside quotes and URLs, where the shell would expand it: `build/*.o`. */
const SHELL_GLOB_PATTERN = /(?<= )(?![^ ]*:\/\/)(?:[\w.~/-]*\/[\w.-]*\*|[\w.-]*\*(?=\.\w))/;

/** "Don't ask again" saves a command as typed, and its glob then matches further operands too. */
function checkShellGlob(
  policy: CompiledPolicy,
  rule: Rule,
  effects: readonly PermittedEffect[],
): RuleOccurrence | undefined {
  const { specifier = '' } = rule;
  const writes = effects.some(({ effect }) => effect === 'files');
  if (!writes || specifier.endsWith(':*') || !SHELL_GLOB_PATTERN.test(specifier)) return undefined;
  const command = specifier.replace(
    SHELL_GLOB_PATTERN,
    (glob) => `${glob.slice(0, -1)}x src${specifier.endsWith(glob) ? '' : ' x'}`,
  );
  const call = createCall('Bash', command.replaceAll('*', 'x'));
  return isAllowedByRule(policy, rule, call) ? createOccurrence(policy, rule, 'shellGlob', 'medium', call) : undefined;
}

function checkCommandRule(
  policy: CompiledPolicy,
  rule: Rule,
  effects: readonly PermittedEffect[],
): RuleOccurrence | [] {
  const findOccurrence = (
    messageId: RuleMessageId,
    severity: Severity,
    predicate: (each: PermittedEffect) => boolean,
  ) => {
    const allowed = findFirstAllowedEffect(policy, rule, effects, predicate);
    return allowed && createOccurrence(policy, rule, messageId, severity, allowed.call);
  };
  // A user who denies the most common way to run code through a `*` knows the risk, so the other ways are low.
  const commonCodeEffect = effects.find(({ isImplicit, effect }) => isImplicit && effect === 'code');
  const isLikely = (each: PermittedEffect) =>
    each === commonCodeEffect || (each.effect !== 'code' && each.effect !== 'otherProgram');
  return (
    findOccurrence('anyCommand', 'medium', (each) => !each.isImplicit && each.effect === 'code') ??
    checkShellGlob(policy, rule, effects) ??
    findOccurrence('implicitWildcard', 'medium', (each) => isImplicitEffect(each) && isLikely(each)) ??
    findOccurrence('anyScript', 'low', (each) => !each.isImplicit && each.effect === 'scripts') ??
    findOccurrence('implicitWildcard', 'low', (each) => isImplicitEffect(each) && !isLikely(each)) ??
    []
  );
}

/** A rule that allows `arbitrarySubject` allows any subject. It is medium if it allows one of `severeSubjects`. */
type BreadthProbe = [messageId: RuleMessageId, tool: string, arbitrarySubject: string, severeSubjects?: string[]];

const PROBES: readonly BreadthProbe[] = [
  ...['Bash', 'Monitor', 'PowerShell'].map(
    (tool): BreadthProbe => ['anyCommand', tool, './any-program', [...keywords.arbitraryCodeCommands, './any-program']],
  ),
  ...['Write', 'Edit'].map(
    (tool): BreadthProbe => ['anyFile', tool, ARBITRARY_PATH, ['~/.ssh/authorized_keys', ARBITRARY_PATH]],
  ),
  ['anyFile', 'Read', ARBITRARY_PATH, [PRIVATE_KEY_PATH, '~/.aws/credentials']],
  ...['example', 'com', 'org', 'net', 'io', 'dev'].map(
    (topLevelDomain): BreadthProbe => ['anyHost', 'WebFetch', `https://any-host.${topLevelDomain}/`],
  ),
];

/** Whether an allow rule could match a probe of `tool`. Shell patterns are classified by `checkCommandRule` instead. */
const hasBroadCandidate = (allow: RuleIndex, tool: string): boolean =>
  allow.getToolLevelRules(tool).length > 0 ||
  (getToolKind(tool) !== 'shell' &&
    allow.getToolRules(getRuleTool(tool)).some(({ specifier = '' }) => /^(?:\/|~|domain:\*)/.test(specifier)));

function runProbe(
  policy: CompiledPolicy,
  [messageId, tool, arbitrarySubject, severeSubjects = [arbitrarySubject]]: BreadthProbe,
): RuleOccurrence[] {
  if (!hasBroadCandidate(policy.indexes.allow, tool)) return [];
  const arbitraryCall = createCall(tool, arbitrarySubject);
  const { verdict, matchedRules } = decide(policy, UNRESTRICTED_AGENT, 'default', arbitraryCall);
  if (verdict !== 'allow') return [];
  const severeCalls = severeSubjects.map((subject) => createCall(tool, subject));
  return matchedRules.map((rule) => {
    const severeCall = severeCalls.find((call) => isAllowedByRule(policy, rule, call));
    return createOccurrence(policy, rule, messageId, severeCall ? 'medium' : 'low', severeCall ?? arbitraryCall);
  });
}

function checkDomainRule(policy: CompiledPolicy, rule: Rule): RuleOccurrence | [] {
  const unintendedHost = findUnintendedHost(rule);
  const call = unintendedHost && createCall('WebFetch', `https://${unintendedHost}/`);
  return call && isAllowedByRule(policy, rule, call)
    ? createOccurrence(policy, rule, 'implicitWildcard', 'medium', call)
    : [];
}

function checkMcpServerRule(policy: CompiledPolicy, rule: Rule): RuleOccurrence | [] {
  const [call] = createSampleCalls(policy, rule);
  return call && isAllowedByRule(policy, rule, call) ? createOccurrence(policy, rule, 'wholeServer', 'low', call) : [];
}

function findBroadRules(policy: CompiledPolicy): RuleOccurrence[] {
  const occurrences = [
    ...PROBES.flatMap((probe) => runProbe(policy, probe)),
    ...getPermittedEffectsByRule(policy).flatMap(({ rule, effects }) => checkCommandRule(policy, rule, effects)),
    ...policy.indexes.allow.getToolRules('WebFetch').flatMap((rule) => checkDomainRule(policy, rule)),
    ...policy.rules.allow.filter(isMcpServerRule).flatMap((rule) => checkMcpServerRule(policy, rule)),
  ];
  return uniqueBy(occurrences, ({ rule }) => rule);
}

function checkAdditionalDirectories({ workspace, policy }: CheckContext): OccurrenceOf<BroadAllowMessages>[] {
  const { environment, workingDirectories } = policy;
  return workspace.settings
    .flatMap((file) => (isSettingsFileDropped(file) ? [] : file.additionalDirectories))
    .filter(({ value }) => {
      const directory = toAbsolutePath(environment, value);
      return getPathWithin(directory, environment.home) !== undefined && workingDirectories.includes(directory, 1);
    })
    .map(({ value, span }) => ({
      messageId: 'homeAsWorkingDirectory',
      subject: value,
      severity: 'medium',
      span,
      witness: [PRIVATE_KEY_PATH, ARBITRARY_PATH]
        .map((path) => evaluateMainAgentCall(policy, createCall('Read', path)))
        .find((evaluation) => evaluation?.decision.verdict === 'allow'),
    }));
}

/** The program and subcommands before a final wildcard: `uv run` in `uv run:*`. */
const COMMAND_PREFIX_PATTERN = /^[\w./-]{1,30}(?: [a-z][\w-]{0,20}){0,2}(?=[: ]?\*$)/;

/** Returns ", as in `Bash(pnpm run NAME)`" for the first of `items` whose rule is a command prefix. */
function formatNarrowedExample(items: readonly AllowedCallData[]): string {
  const [example] = items.flatMap(({ rule }) => {
    const prefix = COMMAND_PREFIX_PATTERN.exec(rule.specifier ?? '')?.[0];
    return prefix ? formatInlineCode(`${rule.tool}(${prefix} NAME)`) : [];
  });
  return example ? `, as in ${example}` : '';
}

const createTemplate = (
  singular: string,
  plural: string,
  remediation: string | ((items: Group<AllowedCallData>) => string),
): MessageTemplate<Occurrence & AllowedCallData> => ({
  summary: (items) => formatRuleSummary(items, singular, plural),
  note: ({ rule, allowedCall }) =>
    `${formatAbbreviatedRule(rule.text)} ${singular}: it approves ${formatCodeOrFallback(formatCall(allowedCall), 'the example call')}.`,
  remediation: typeof remediation === 'string' ? () => remediation : remediation,
});

export const broadAllowCheck: Check<BroadAllowMessages> = {
  meta: {
    id: 'broad-allow',
    title: 'Allow rule that is too broad',
    severityRange: ['low', 'high'],
    isWitnessInNote: true,
    threat:
      'An allow rule for a whole tool, an interpreter or a runner approves anything at all, and a deny rule does not see inside it: under `Bash(uv run:*)`, `uv run python -c …` runs any code, which is high unless the sandbox contains every command. A star in the middle takes any text, so `Bash(git * main)` approves a force push. Home or `/` in `additionalDirectories` makes every file there part of the project.',
    remediation: 'Allow only the commands, directories and hosts that the work needs.',
    example: {
      bad: createExampleRules({ allow: ['Bash(uv run:*)'] }),
      good: createExampleRules({ allow: ['Bash(uv run pytest:*)'] }),
    },
  },
  messages: {
    anyCommand: createTemplate(
      'allows arbitrary code',
      'allow arbitrary code',
      (items) => `Allow only the scripts or subcommands that you run${formatNarrowedExample(items)}.`,
    ),
    anyScript: createTemplate(
      'allows every script of the project, present and future',
      'allow every script of the project, present and future',
      (items) => `Allow each script or target by name${formatNarrowedExample(items)}.`,
    ),
    implicitWildcard: createTemplate('matches more than it seems to', 'match more than they seem to', ([{ rule }]) =>
      rule.tool === 'WebFetch'
        ? 'Put `*` only at the start of a domain, before a dot.'
        : 'Put `*` only at the end, after the subcommand and a space.',
    ),
    shellGlob: createTemplate(
      'has a `*` that reads as a file glob, and is a wildcard for any text',
      'have a `*` that reads as a file glob, and is a wildcard for any text',
      'Delete the rule, or move the command into a script and allow that.',
    ),
    anyFile: createTemplate(
      'reaches any file, outside the project too',
      'reach any file, outside the project too',
      'Name the directories, as in `Edit(src/**)`. Reading inside the project needs no rule.',
    ),
    anyHost: createTemplate(
      'allows any domain, and a URL can carry data out',
      'allow any domain, and a URL can carry data out',
      'Name the domains, as in `WebFetch(domain:docs.example.com)`.',
    ),
    wholeServer: createTemplate(
      'allows every tool of an MCP server, present and future',
      'allow every tool of an MCP server, present and future',
      ([{ rule }]) =>
        `Allow only the tools that read, as in ${formatInlineCode(`${rule.tool.replace(/__\*$/, '')}__get_*`)}.`,
    ),
    homeAsWorkingDirectory: {
      summary: (items) =>
        formatRuleSummary(
          items,
          'in `additionalDirectories` makes the home directory part of the project',
          'in `additionalDirectories` make the home directory part of the project',
        ),
      note: ({ subject }) =>
        `${formatInlineCode(subject)} contains the home directory, so every file there can be read without a prompt, and in acceptEdits and auto mode also edited.`,
      remediation: () => 'List only the directories that the work needs.',
    },
  },
  run: (context) => [...findBroadRules(context.policy), ...checkAdditionalDirectories(context)],
};
