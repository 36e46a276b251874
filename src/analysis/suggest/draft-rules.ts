import { type ProjectEnvironment, toAbsolutePath } from '../../engine/environment.ts';
import type { RuleList } from '../../engine/rule.ts';
import { type Call, getCallSubject } from '../../syntax/call.ts';
import { formatRule } from '../../syntax/rule.ts';
import { getRuleTool, getToolKind } from '../../syntax/tools.ts';
import { unique } from '../../util/collections.ts';
import { getPathWithin } from '../../util/paths.ts';

function draftCommandSpecifier(command: string, list: RuleList): string {
  // A star is literal only before a final `:*`.
  if (list === 'allow') return command.includes('*') ? `${command}:*` : command;
  // `x:*` counts as an exact match, so it overrides an exact ask rule. `x *` overrides no deny rule.
  return list === 'deny' ? `${command}:*` : `${command} *`;
}

function draftPathSpecifiers(environment: ProjectEnvironment, rawPath: string, list: RuleList): string[] {
  // A relative pattern also blocks the file in subdirectories, and in other people's checkouts.
  if (list !== 'allow') return [rawPath.startsWith('/') ? `/${rawPath}` : rawPath];
  // Approval requires an allow rule for both a symlink and its target.
  const path = toAbsolutePath(environment, rawPath);
  return unique([path, environment.realPath(path)]).map((absolutePath) => {
    const projectPath = getPathWithin(environment.cwd, absolutePath);
    const homePath = getPathWithin(environment.home, absolutePath);
    if (homePath === '') return '~/**';
    const anchoredPath = projectPath ? `/${projectPath}` : homePath ? `~/${homePath}` : `/${absolutePath}`;
    return anchoredPath.replace(/[*?[\]\\]/g, '\\$&');
  });
}

/**
 * Returns the texts of the narrowest rules for `list` that together match `call`, or none if no specifier can.
 * They are drafts: only `decide()` on a derived policy confirms their effect.
 */
export function draftRuleTexts(environment: ProjectEnvironment, call: Call, list: RuleList): string[] {
  const kind = getToolKind(call.tool);
  const subject = getCallSubject(call);
  if (kind === 'read' || kind === 'search' || kind === 'edit') {
    if (subject === undefined && list !== 'allow') return [call.tool];
    const tool = kind === 'edit' ? 'Edit' : 'Read';
    return draftPathSpecifiers(environment, subject ?? '.', list).map((specifier) => formatRule(tool, specifier));
  }
  if (subject === undefined) return kind === 'shell' && list === 'allow' ? [] : [call.tool];
  switch (kind) {
    case 'shell':
      return [formatRule(getRuleTool(call.tool), draftCommandSpecifier(subject.trim(), list))];
    case 'fetch':
      return URL.canParse(subject) ? [formatRule(call.tool, `domain:${new URL(subject).hostname}`)] : [];
    case 'agent':
    case 'skill':
      return [formatRule(call.tool, subject)];
    default:
      return [call.tool];
  }
}
