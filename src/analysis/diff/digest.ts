import { createHash } from 'node:crypto';
import { getCommandPattern, type Rule } from '../../engine/rule.ts';
import { getPathWithin } from '../../util/paths.ts';
import type { DiffAnalysis, Widening } from './analyze-diff.ts';
import { type ConfigChange, serializeCanonically } from './config-change.ts';
import { getRuleEquivalenceKey } from './rule-changes.ts';

/** 128 bits, which fit in a GitHub label. */
const DIGEST_LENGTH = 32;

/** Identifies `change` by its unmasked content and its file below `root`, but not by its line or its commit. */
export function getChangeIdentity(change: ConfigChange, root: string): string {
  const rules = change.rules ?? ('rule' in change ? [change.rule] : []);
  const path = change.span && getPathWithin(root, change.span.file.path);
  return serializeCanonically([
    change.code,
    path,
    rules.map(getRuleEquivalenceKey).sort(),
    change.agent,
    'skill' in change && change.skill,
    'directory' in change && change.directory,
    change.content,
  ]);
}

/** Returns the tool and the program of `rule`. Without a program, the rule can overlap any other of its tool. */
function getOverlapKey(rule: Rule): [tool: string, program: string] {
  const program = rule.commandPattern && /^[^\s*]+(?=\s|$)/.exec(getCommandPattern(rule).literalPattern)?.[0];
  return [rule.pathPattern ? 'Read' : rule.tool.replace(/^mcp__.*/, 'mcp'), program ?? ''];
}

/**
 * Lists the new restrictions that limit `widenings`, such as the narrower deny that replaces a removed one. They are
 * part of what is approved, since dropping one later widens access without being a change from the base revision.
 */
export function listLimitingChanges(widenings: readonly Widening[], { otherChanges }: DiffAnalysis): ConfigChange[] {
  const keys = widenings.flatMap(({ cause }) =>
    (cause.rules ?? ('rule' in cause ? [cause.rule] : [])).map(getOverlapKey),
  );
  if (widenings.some(({ cause }) => cause.code === 'directory-added')) keys.push(['Read', '']);
  const [tools, programs] = [new Set(keys.map(([tool]) => tool)), new Set(keys.map(String))];
  const settingKeys = new Set(
    widenings.flatMap(({ cause }) => (cause.code === 'setting-entry-removed' ? cause.key : [])),
  );
  return otherChanges.filter((change) => {
    if (change.code === 'setting-entry-added') return settingKeys.has(change.key);
    if (change.code !== 'rule-added' || change.rule.list === 'allow') return false;
    const [tool, program] = getOverlapKey(change.rule);
    return program ? programs.has(`${tool},${program}`) || programs.has(`${tool},`) : tools.has(tool);
  });
}

/** The order of `identities` is not significant. */
export const computeDigest = (identities: readonly string[]): string =>
  createHash('sha256').update(JSON.stringify(identities.toSorted())).digest('hex').slice(0, DIGEST_LENGTH);
