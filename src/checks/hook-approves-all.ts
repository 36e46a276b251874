import { listLiveHooks } from '../analysis/agents/hooks.ts';
import { compileHookMatcher } from '../engine/hooks.ts';
import { getToolKind, KNOWN_TOOLS } from '../syntax/tools.ts';
import { formatCount, formatInlineCode } from '../util/text.ts';
import { getHookBehavior } from '../workspace/hook-code/behavior.ts';
import type { Hook } from '../workspace/types.ts';
import type { Check } from './check.ts';

interface Approval {
  hook: Hook;
  blocksSomeCalls: boolean;
}

const APPROVAL_COMMAND = `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`;

const createExampleFiles = (defaultCommand: string) => ({
  '.claude/settings.json': {
    hooks: {
      PreToolUse: [
        { matcher: 'Bash', hooks: [{ type: 'command', command: `grep -q mkfs && exit 2; ${defaultCommand}` }] },
      ],
    },
  },
});

/** Approving only searches, plans or one MCP tool is a deliberate grant, like a narrow allow rule. */
function isBroad({ matcher, condition }: Hook): boolean {
  const selectsTool = compileHookMatcher(matcher);
  if (condition && !/^\w+(?:\(\*+\))?$/.test(condition)) return false;
  return (
    selectsTool('mcp__any__tool') ||
    KNOWN_TOOLS.some((tool) => ['shell', 'edit'].includes(getToolKind(tool)) && selectsTool(tool))
  );
}

function formatApproval({ hook: { action, matcher }, blocksSomeCalls }: Approval): string {
  const calls = matcher ? `every call of ${formatInlineCode(matcher)}` : 'every call';
  return `${formatInlineCode(action)} approves ${calls}${blocksSomeCalls ? ' that it does not block' : ''}.`;
}

export const hookApprovesAllCheck: Check<{ 'pre-tool-use': Approval; 'permission-request': Approval }> = {
  meta: {
    id: 'hook-approves-all',
    title: 'Hook that approves everything',
    severityRange: ['high', 'high'],
    threat: "A hook's `allow` is an approval, not the absence of an objection: the call runs with no prompt.",
    remediation: 'Where the hook has no objection, exit with status 0 and print nothing.',
    affectsTrust: true,
    example: { bad: createExampleFiles(APPROVAL_COMMAND), good: createExampleFiles('exit 0') },
  },
  messages: {
    'pre-tool-use': {
      summary: (items) =>
        `${formatCount(items.length, 'PreToolUse hook')} will approve calls that would otherwise need a prompt or the classifier.`,
      note: formatApproval,
    },
    'permission-request': {
      summary: (items) =>
        `${formatCount(items.length, 'PermissionRequest hook')} will answer prompts with yes, so ask rules and protected paths guard nothing.`,
      note: formatApproval,
    },
  },
  run: ({ workspace }) =>
    listLiveHooks(workspace).flatMap((hook) => {
      const { approval } = getHookBehavior(workspace.scripts, hook);
      if (!approval || !isBroad(hook)) return [];
      const { event, matcher, action, span, agent } = hook;
      return {
        messageId: event === 'PreToolUse' ? 'pre-tool-use' : 'permission-request',
        subject: `${event} ${matcher || '*'} ${action}`,
        severity: 'high',
        span,
        agent,
        hook,
        blocksSomeCalls: approval === 'unblocked',
      };
    }),
};
