import { createHash } from 'node:crypto';
import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { flattenRuleSet, getPathPattern, isNegatedRule, type Rule } from '../../engine/rule.ts';
import { createCall } from '../../syntax/call.ts';
import { getToolKind } from '../../syntax/tools.ts';
import { type Group, groupBy, unique } from '../../util/collections.ts';
import { type ConfigChange, diffByKey, type Revision } from './config-change.ts';

function normalizeSpecifier(rule: Rule): string {
  const { specifier, hasStarSpecifier, list } = rule;
  const kind = getToolKind(rule.tool);
  const isFileTool = kind === 'read' || kind === 'edit';
  // As an allow rule, `Read(*)` applies only in the working directories, whereas `Read` applies to every file.
  if (specifier === undefined)
    return hasStarSpecifier && list === 'allow' && (isFileTool || kind === 'search') ? '*' : '';
  if (kind === 'shell') return specifier.replace(/^([^*]*[^\s*]):\*$/, '$1 *');
  if (!isFileTool) return specifier;
  const { anchor, glob, isNegated } = getPathPattern(rule);
  const root = anchor === 'source' ? rule.source === 'user' : anchor;
  return `${root} ${isNegated} ${glob.toLowerCase().replace(/^\*\*\/(?=[^/]+$)/, '')}`;
}

/** Returns a key that is equal for equivalent forms of a rule, such as `Bash(ls:*)` and `Bash(ls *)`. */
export const getRuleEquivalenceKey = (rule: Rule): string =>
  `${rule.list} ${rule.tool.replace(/^(mcp__.+)__\*$/, '$1')} ${normalizeSpecifier(rule)}`;

const findSettingsFile = ({ workspace }: Revision, path: string) =>
  workspace.settings.find(({ file }) => file.path === path);

/** A deleted or dropped file is one change, regardless of its rule count. */
function createRemovalChanges(path: string, rules: Group<Rule>, head: Revision): ConfigChange[] {
  const [{ span }] = rules;
  const headFile = findSettingsFile(head, path);
  if (!headFile) return [{ code: 'file-deleted', file: span.file, rules, span, removed: true }];
  const [diagnostic] = headFile.loadErrors;
  if (diagnostic) return [{ code: 'file-dropped', file: span.file, rules, diagnostic, span: diagnostic.span }];
  const code = head.policy.isManagedOnly ? 'rule-deactivated' : 'rule-removed';
  return rules.map((rule) => ({ code, rule, rules: [rule], span: rule.span, removed: true }));
}

function createAdditionChanges(path: string, rules: Rule[], base: Revision): ConfigChange[] {
  const code = findSettingsFile(base, path)?.loadErrors.length ? 'rule-activated' : 'rule-added';
  return rules.map((rule) => ({ code, rule, rules: [rule], span: rule.span }));
}

/** Pairs each negated rule with a checksum of the `common` rules before it, which are those that it can exclude from. */
function listNegationPositions(rules: readonly Rule[], common: ReadonlySet<string>) {
  const checksums = new Map<string, bigint>();
  return rules.flatMap((rule) => {
    const key = rule.pathPattern ? getRuleEquivalenceKey(rule) : '';
    if (!common.has(key)) return [];
    const group = `${rule.source} ${rule.list} ${rule.tool}`;
    const checksum = checksums.get(group) ?? 0n;
    if (isNegatedRule(rule)) return { rule, position: `${key} ${group} ${checksum}` };
    checksums.set(group, checksum + BigInt(`0x${createHash('sha256').update(key).digest('hex')}`));
    return [];
  });
}

/** Lists the negated rules of both revisions whose effect can differ because of the order or the source of rules. */
function findMovedNegations(baseRules: readonly Rule[], headRules: readonly Rule[]): ConfigChange[] {
  if (!headRules.some(isNegatedRule)) return [];
  const baseKeys = new Set(baseRules.map(getRuleEquivalenceKey));
  const common = new Set(headRules.map(getRuleEquivalenceKey).filter((key) => baseKeys.has(key)));
  const describePlacement = (rules: readonly Rule[]) => {
    const positions = listNegationPositions(rules, common);
    // A rule that is repeated after the negated rule cancels it, so the following rules count too.
    const reversed = listNegationPositions(rules.toReversed(), common).reverse();
    return positions.map(({ rule, position }, index) => ({ rule, key: `${position} ${reversed[index]?.position}` }));
  };
  const { added } = diffByKey(describePlacement(baseRules), describePlacement(headRules), ({ key }) => key);
  return added.map(({ rule, key }) => ({ code: 'rule-moved', rule, rules: [rule], span: rule.span, content: key }));
}

/**
 * `x:*` counts as an exact match of `x`, and `x *` does not. That decides only where several rules match `x`, so
 * a switch between the forms is a change only if the verdict on `x` differs.
 */
function findRewrittenRules(base: CompiledPolicy, head: CompiledPolicy): ConfigChange[] {
  const listShellRules = ({ rules }: CompiledPolicy) =>
    flattenRuleSet(rules).filter(({ commandPattern }) => commandPattern?.bareCommand);
  const [baseRules, headRules] = [listShellRules(base), listShellRules(head)];
  const { added, removed } = diffByKey(baseRules, headRules, ({ list, text }) => `${list} ${text}`);
  const baseKeys = new Set(baseRules.map(getRuleEquivalenceKey));
  const headRulesByKey = new Map(headRules.map((rule) => [getRuleEquivalenceKey(rule), rule]));
  return unique([...added, ...removed].map(getRuleEquivalenceKey)).flatMap((key): ConfigChange | [] => {
    const rule = baseKeys.has(key) && headRulesByKey.get(key);
    if (!rule) return [];
    const call = createCall(rule.tool, rule.commandPattern?.bareCommand);
    const decideCall = (policy: CompiledPolicy) => decide(policy, UNRESTRICTED_AGENT, 'default', call);
    const [before, after] = [decideCall(base), decideCall(head)];
    // If the deciding rule no longer matches, its removal is the change to report.
    const decidingKey = before.reason.rule ? getRuleEquivalenceKey(before.reason.rule) : key;
    const isCause =
      before.verdict !== after.verdict &&
      after.matchedRules.some((other) => getRuleEquivalenceKey(other) === decidingKey);
    return isCause ? { code: 'rule-rewritten', rule, call, span: rule.span, content: rule.text } : [];
  });
}

/** Lists the changes to the set of active rules. */
export function diffRules(base: Revision, head: Revision): ConfigChange[] {
  const [baseRules, headRules] = [flattenRuleSet(base.policy.rules), flattenRuleSet(head.policy.rules)];
  const { removed, added } = diffByKey(baseRules, headRules, getRuleEquivalenceKey);
  const groupByFile = (rules: Rule[]) => [...groupBy(rules, ({ span }) => span.file.path)];
  return [
    ...groupByFile(removed).flatMap(([path, rules]) => createRemovalChanges(path, rules, head)),
    ...groupByFile(added).flatMap(([path, rules]) => createAdditionChanges(path, rules, base)),
    ...findMovedNegations(baseRules, headRules),
    ...findRewrittenRules(base.policy, head.policy),
  ];
}
