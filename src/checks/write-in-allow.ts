import { inferMcpToolEffect } from '../analysis/commands/mcp-effects.ts';
import {
  findFirstAllowedEffect,
  getPermittedEffectsByRule,
  type PermittedEffect,
} from '../analysis/commands/permitted-effects.ts';
import { findWorstEffect } from '../analysis/commands/worst-effect.ts';
import { findMatchingHazards } from '../analysis/hazards/classify.ts';
import { SEVERITIES } from '../config/severity.ts';
import type { CompiledPolicy } from '../engine/compile.ts';
import type { Rule } from '../engine/rule.ts';
import { type Call, formatCall } from '../syntax/call.ts';
import type { Check, CheckContext, OccurrenceOf } from './check.ts';
import {
  createExampleRules,
  evaluateMainAgentCall,
  formatAbbreviatedRule,
  formatCodeOrFallback,
  formatRuleSummary,
} from './shared/rule-problems.ts';

type WriteInAllowMessages = Record<
  'write' | 'writeByFlag' | 'destructiveTool',
  { rule: Rule; effect: PermittedEffect['effect']; allowedCall: Call }
>;

/** The worst effect first. */
const WRITE_DESCRIPTIONS: Partial<Record<PermittedEffect['effect'], string>> = {
  remote: 'changes remote state',
  system: "changes the machine's state",
  packages: 'changes the installed packages',
  writeByName: 'changes something, judging by its name',
  history: "changes git's index, branches or history",
  files: 'changes files',
};

function checkRule(
  policy: CompiledPolicy,
  rule: Rule,
  effects: readonly PermittedEffect[],
): OccurrenceOf<WriteInAllowMessages> | [] {
  const write = findFirstAllowedEffect(policy, rule, effects, ({ effect }) => effect in WRITE_DESCRIPTIONS);
  const allowed = write ?? findFirstAllowedEffect(policy, rule, effects, ({ effect }) => effect === 'writeByFlag');
  if (!allowed) return [];
  return {
    messageId: write ? 'write' : 'writeByFlag',
    rule,
    subject: rule.text,
    span: rule.span,
    severity: write ? 'medium' : 'low',
    effect: allowed.effect,
    allowedCall: allowed.call,
    witness: evaluateMainAgentCall(policy, allowed.call),
  };
}

function checkMcpRule(policy: CompiledPolicy, rule: Rule): OccurrenceOf<WriteInAllowMessages> | [] {
  const effect = inferMcpToolEffect(rule.tool) === 'destructive' && findWorstEffect(policy, rule);
  if (!effect) return [];
  const witness = evaluateMainAgentCall(policy, effect.call);
  return {
    messageId: 'destructiveTool',
    rule,
    subject: rule.text,
    span: rule.span,
    severity: 'medium',
    effect: 'remote',
    allowedCall: effect.call,
    witness,
  };
}

const TRIVIAL_WRITE_PATTERN = /^(?:mkdir|touch|git add)\b/;

/** Sorts by the worst hazard of each allowed call, then by its effect. A write that destroys nothing is last. */
function sortWorstFirst({ policy, hazards }: CheckContext, items: OccurrenceOf<WriteInAllowMessages>[]) {
  if (items.length < 2) return items;
  const effects = Object.keys(WRITE_DESCRIPTIONS);
  function getRank({ effect, allowedCall }: WriteInAllowMessages['write']): number {
    if (TRIVIAL_WRITE_PATTERN.test(formatCall(allowedCall))) return Number.MAX_SAFE_INTEGER;
    const hazardRanks = findMatchingHazards(policy, hazards, allowedCall).map(({ severity }) =>
      SEVERITIES.indexOf(severity),
    );
    return Math.min(SEVERITIES.indexOf('low'), ...hazardRanks) * effects.length + effects.indexOf(effect);
  }
  return items
    .map((item) => ({ item, rank: item.messageId === 'write' ? getRank(item) : 0 }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}

function formatNote({ rule, effect, allowedCall }: WriteInAllowMessages['write']): string {
  const command = formatCall(allowedCall);
  const commandText = command === rule.specifier ? 'this command' : formatCodeOrFallback(command, 'a command');
  return `${formatAbbreviatedRule(rule.text)} auto-approves ${commandText}, which ${WRITE_DESCRIPTIONS[effect] ?? 'writes a file or runs a program'}.`;
}

export const writeInAllowCheck: Check<WriteInAllowMessages> = {
  meta: {
    id: 'write-in-allow',
    title: 'Allow rule for a command that writes',
    severityRange: ['low', 'medium'],
    isWitnessInNote: true,
    threat:
      'An allow rule approves every command that it matches, with no prompt and no classifier. `Bash(git branch:*)` looks like a way to list branches, and also lets `git branch -D` delete one. The check sees through runners such as `npx` and `uv run`, and leaves alone what deny or ask rules stop, and commands that only build or test. An MCP tool counts if its name says that it deletes, drops or merges.',
    remediation: 'Move the rule to `ask`, or narrow it to the forms that only read.',
    example: {
      bad: createExampleRules({ allow: ['Bash(git stash:*)'] }),
      good: createExampleRules({ allow: ['Bash(git stash list:*)'] }),
    },
  },
  messages: {
    write: {
      summary: (items) =>
        formatRuleSummary(items, 'auto-approves a command that writes', 'auto-approve commands that write'),
      note: formatNote,
      remediation: () => 'Move each rule to `ask`, or narrow it to the forms that only read.',
    },
    writeByFlag: {
      summary: (items) =>
        formatRuleSummary(
          items,
          'allows a read-only command with a flag that writes or runs a program',
          'allow read-only commands with flags that write or run a program',
        ),
      note: formatNote,
      remediation: () => 'Add an ask rule for the flag, or allow only exact commands.',
    },
    destructiveTool: {
      summary: (items) =>
        formatRuleSummary(
          items,
          'auto-approves an MCP tool with a destructive name',
          'auto-approve MCP tools with destructive names',
        ),
      note: ({ allowedCall }) =>
        `${formatCodeOrFallback(allowedCall.tool, 'The tool')} runs without a prompt, and by its name deletes, merges or publishes something.`,
      remediation: () => 'Move each rule to `ask`.',
    },
  },
  run(context) {
    const { policy } = context;
    const commandItems = getPermittedEffectsByRule(policy).flatMap(({ rule, effects }) =>
      checkRule(policy, rule, effects),
    );
    const mcpRules = policy.rules.allow.filter(({ tool }) => tool.startsWith('mcp__'));
    return [...sortWorstFirst(context, commandItems), ...mcpRules.flatMap((rule) => checkMcpRule(policy, rule))];
  },
};
