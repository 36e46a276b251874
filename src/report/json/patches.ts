import type { FileFix } from '../../analysis/fix/file-fixes.ts';
import type { WithheldReason } from '../../analysis/fix/plan.ts';
import { formatOccurrence } from '../../checks/run-checks.ts';
import { formatCall } from '../../syntax/call.ts';
import { getLocation } from '../../syntax/span.ts';
import { groupBy } from '../../util/collections.ts';
import { formatInlineCode } from '../../util/text.ts';
import { formatUnifiedDiff } from '../../util/unified-diff.ts';
import type { ReportContext } from '../redaction.ts';
import type { Patch } from './fix-types.ts';

const FIXED_REASON_TEXTS = {
  'allow-rule-activated': 'it would activate an allow rule',
  'file-allow-rules-activated': "it would activate the file's allow rules",
  'hook-added': 'a hook would start to run',
  'hook-removed': 'a hook would stop running',
  'mcp-server-added': 'an MCP server would start to run',
  'skill-rule-added': "a skill's `allowed-tools` would start to apply",
  'unsupported-file': 'only settings, agents, skills and hook scripts outside `node_modules` are written',
  'pass-limit': 'one run applies a limited number of dependent fixes, so run `fix --write` again',
};

function formatWithheldReason(reason: WithheldReason): string {
  switch (reason.code) {
    case 'negated-rule-added':
      return `${formatInlineCode(reason.rule.text)} would take paths out of other ${reason.rule.list} rules`;
    case 'deny-overridden':
      return `${formatInlineCode(formatCall(reason.call))} would go from deny to ask`;
    case 'agent-launchable':
      return `${formatInlineCode(reason.agent)} would start to launch`;
    case 'tool-added':
      return `${formatInlineCode(reason.agent)} would gain ${reason.tool}`;
    case 'directory-added':
      return `${formatInlineCode(reason.directory)} would become a working directory`;
    case 'start-mode-changed':
      return `Claude Code would start in ${reason.head}, not in ${reason.base}`;
    case 'verdict-changed': {
      const { base, head, mode } = reason.change;
      return `${formatInlineCode(formatCall(head.call))} would go from ${base.decision.verdict} to ${head.decision.verdict} for ${formatInlineCode(reason.agent)} in ${mode}`;
    }
    case 'read-only-origin':
      return `${reason.origin} files are never written`;
    case 'source-excluded':
      return `\`--sources\` leaves out ${reason.origin} files`;
    case 'out-of-scope':
      return `this file is written only with \`--scope ${reason.origin}\``;
    default:
      return FIXED_REASON_TEXTS[reason.code];
  }
}

/** Returns one patch for each file that `fixes` edit. `texts` has the fixed text of each, by path. */
export function serializePatches(
  context: ReportContext,
  fixes: readonly (FileFix & { reason?: WithheldReason })[],
  texts: Map<string, string>,
): Patch[] {
  const { home } = context.workspace.environment;
  const { maskSecrets } = context.redactor;
  // Abbreviated to `~`, a rule with the literal home path would be indistinguishable from its fix.
  const redact = (text: string) =>
    home === '/' ? maskSecrets(text) : maskSecrets(text).replaceAll(`(${home}/`, '(/<home>/');
  return [...groupBy(fixes, ({ file }) => file.path)].map(([path, group]) => {
    const [{ file }] = group;
    const remedies = group.flatMap(({ resolves, reason }) =>
      resolves.map(({ check, item }) => ({
        check,
        note: formatOccurrence(context, check, item).note,
        location: getLocation(item.span ?? { file, offset: 0, length: 0 }),
        withheld: reason && formatWithheldReason(reason),
      })),
    );
    return {
      file: file.label,
      remedies,
      diff: formatUnifiedDiff(file.label, redact(file.text), redact(texts.get(path) ?? '')),
    };
  });
}
