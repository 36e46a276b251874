import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decideInMode } from '../../engine/decide.ts';
import type { Decision } from '../../engine/decision.ts';
import { formatPathLabel, toAbsolutePath } from '../../engine/environment.ts';
import { getBaseDirectories } from '../../engine/matchers/path/rules.ts';
import { collapseBlanks, parseCommandPattern } from '../../engine/matchers/shell/pattern.ts';
import { getEffectiveMode } from '../../engine/modes.ts';
import { createRule, getPathPattern, getRuleDomain, groupRulesByList, type Rule } from '../../engine/rule.ts';
import { type Call, createCall } from '../../syntax/call.ts';
import { formatRule } from '../../syntax/rule.ts';
import { getRuleTool, getToolKind } from '../../syntax/tools.ts';
import { defineQuery } from '../../util/cache.ts';
import { getPathWithin } from '../../util/paths.ts';
import { lintRule, type RuleDiagnostic } from '../rules/lint-rule.ts';
import type { ExplainContext } from './answers.ts';
import { getCommonPrefixLength, type NearMiss, RECURSIVE_SEARCH_PATTERN } from './nearest-rule.ts';

/** Why a rule does not match a similar call. An empty `prefix`, `ruleToken` or `callToken` is the start or the end. */
export type RuleMismatch =
  | { code: 'lint'; lintCode: RuleDiagnostic['code']; intendedRule?: Rule }
  | { code: 'different-token'; prefix: string; ruleToken: string; callToken: string }
  | { code: 'extra-arguments'; text: string }
  | { code: 'missing-text'; prefix: string; text: string }
  | { code: 'different-suffix'; suffix: string }
  | { code: 'different-access'; isEditCall: boolean }
  | { code: 'symlink-target' | 'different-path'; path: string }
  | { code: 'outside-base-directory'; baseDirectory: string; path: string }
  | { code: 'different-name'; ruleName: string; callName: string }
  | { code: 'different-tool' | 'different-shell' | 'undetected-file-access'; tool: string }
  | { code: 'unsupported-command-form' | 'not-applied-to-shell' | 'recursive-search' };

/** Finds the first pair of tokens that differ after splitting both texts at `separator`. */
function findTokenDifference(expected: string, actual: string, separator: string): RuleMismatch {
  const commonLength = getCommonPrefixLength(expected + separator, actual + separator);
  const offset = (expected + separator).slice(0, commonLength).lastIndexOf(separator) + 1;
  const getToken = (text: string) => text.slice(offset).split(separator, 1).join('');
  const prefix = expected.slice(0, Math.max(0, offset - 1));
  return { code: 'different-token', prefix, ruleToken: getToken(expected), callToken: getToken(actual) };
}

function findCommandMismatch(specifier: string, command: string): RuleMismatch {
  const { kind, pieces, bareCommand } = parseCommandPattern(specifier);
  const [head = '', ...tail] = pieces;
  const text = collapseBlanks(command);
  if (kind === 'exact' && text.startsWith(`${head} `))
    return { code: 'extra-arguments', text: text.slice(head.length + 1) };
  const matchesHead =
    bareCommand === undefined ? kind !== 'exact' && text.startsWith(head) : `${text} `.startsWith(`${bareCommand} `);
  if (!matchesHead && text !== head.trimEnd()) return findTokenDifference(bareCommand ?? head.trimEnd(), text, ' ');

  let offset = head.length;
  for (const piece of tail.filter(Boolean)) {
    const index = text.indexOf(piece, offset);
    if (index < 0) return { code: 'missing-text', prefix: text.slice(0, offset), text: piece };
    offset = index + piece.length;
  }
  const suffix = tail.at(-1);
  return suffix && !text.endsWith(suffix)
    ? { code: 'different-suffix', suffix: suffix.trim() }
    : { code: 'unsupported-command-form' };
}

const decideWithOnlyRules = (policy: CompiledPolicy, rules: readonly Rule[], call: Call): Decision =>
  decideInMode(
    derivePolicy(policy, groupRulesByList(rules)),
    getEffectiveMode(policy, UNRESTRICTED_AGENT, 'default'),
    call,
  );

const PROBE_PATH = '/probe/file';

/** Returns the kinds of call that a path rule with this `tool` and `list` applies to, whatever its pattern. */
const getApplicableCallKinds = defineQuery((policy: CompiledPolicy, { tool, list }: Rule) => {
  const probeRule = createRule(formatRule(tool, `/${PROBE_PATH}`), list);
  function appliesTo(callTool: string, subject: string): boolean {
    const { reason, matchedRules } = decideWithOnlyRules(policy, [probeRule], createCall(callTool, subject));
    return reason.rule === probeRule || matchedRules.includes(probeRule);
  }
  return {
    read: appliesTo('Read', PROBE_PATH),
    edit: appliesTo('Edit', PROBE_PATH),
    shell: appliesTo('Bash', tool === 'Read' ? `cat ${PROBE_PATH}` : `echo > ${PROBE_PATH}`),
  };
});

function findPathMismatch(policy: CompiledPolicy, call: Call, { rule, subject }: NearMiss): RuleMismatch {
  const { environment } = policy;
  const isEditCall = getToolKind(call.tool) === 'edit';
  if (!getApplicableCallKinds(policy, rule)[isEditCall ? 'edit' : 'read'])
    return { code: 'different-access', isEditCall };
  const path = toAbsolutePath(environment, subject);
  const realPath = environment.realPath(path);
  if (realPath !== path && rule.list === 'allow') return { code: 'symlink-target', path: realPath };
  const baseDirectories = getBaseDirectories(policy, rule);
  const relativePath = baseDirectories.map((base) => getPathWithin(base, path)).find((result) => result !== undefined);
  if (relativePath === undefined) {
    return {
      code: 'outside-base-directory',
      baseDirectory: formatPathLabel(environment, baseDirectories[0] as string),
      path,
    };
  }
  const { glob } = getPathPattern(rule);
  const differsInLiteral =
    glob.includes('/') && !/[*?[]/.test(glob.slice(0, getCommonPrefixLength(glob, relativePath) + 1));
  return differsInLiteral
    ? findTokenDifference(glob.replace(/^\//, ''), relativePath, '/')
    : { code: 'different-path', path: relativePath };
}

/** Reports a miswritten `rule`, with the corrected rule that matches `call`, if there is one. */
function findLintMismatch(policy: CompiledPolicy, call: Call, rule: Rule): RuleMismatch | undefined {
  const diagnostic = lintRule(policy, rule);
  if (!diagnostic) return undefined;
  const [intendedRule] = decideWithOnlyRules(policy, diagnostic.intendedRules, call).matchedRules;
  return diagnostic.isPartial && !intendedRule ? undefined : { code: 'lint', lintCode: diagnostic.code, intendedRule };
}

export function findRuleMismatch(
  { policy, maskSecrets }: ExplainContext,
  call: Call,
  nearMiss: NearMiss,
): RuleMismatch {
  const { rule, subject } = nearMiss;
  const lintMismatch = findLintMismatch(policy, call, rule);
  if (lintMismatch) return lintMismatch;
  const { specifier, tool } = rule;
  if (getToolKind(tool) === 'mcp') return findTokenDifference(tool, call.tool, '_');
  if (specifier === undefined) return { code: 'different-tool', tool: call.tool };
  if (getToolKind(tool) === 'shell') {
    return getRuleTool(tool) === getRuleTool(call.tool)
      ? findCommandMismatch(maskSecrets(specifier), maskSecrets(subject))
      : { code: 'different-shell', tool };
  }
  if (getToolKind(call.tool) === 'shell') {
    if (!getApplicableCallKinds(policy, rule).shell) return { code: 'not-applied-to-shell' };
    return RECURSIVE_SEARCH_PATTERN.test(subject)
      ? { code: 'recursive-search' }
      : { code: 'undetected-file-access', tool };
  }
  if (rule.pathPattern) return findPathMismatch(policy, call, nearMiss);
  const host = tool === 'WebFetch' && URL.canParse(subject) ? new URL(subject).hostname : undefined;
  return { code: 'different-name', ruleName: getRuleDomain(rule) ?? specifier, callName: host ?? subject };
}
