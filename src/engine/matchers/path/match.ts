import picomatch from 'picomatch';
import { type Call, getCallSubject } from '../../../syntax/call.ts';
import type { CompiledPolicy } from '../../compile.ts';
import { toAbsolutePath } from '../../environment.ts';
import { createApproval, createRestriction, createRuleResult, type Match, type MatchResult } from '../../match.ts';
import type { Rule } from '../../rule.ts';
import {
  hasProtectedName,
  isAmbiguousOnWindows,
  isInternalFile,
  isInWorkingDirectory,
  isLinkToOutside,
  isOutsideRead,
  isProtectedPath,
} from './classification.ts';
import { matchPathRules } from './rules.ts';

const INTERNAL_FILE = createApproval('internal-file');
const PROJECT_READ = createApproval('project-read');
const READ_ANYWHERE = createApproval('mode-reads-anywhere');
const PROJECT_EDIT = createApproval('mode-accepts-edits');
const READ_BLOCKED = createRestriction('deny', 'outside-read-blocked');
const WRITE_BLOCKED = createRestriction('deny', 'outside-write-blocked');
const AMBIGUOUS_NAME = createRestriction('needsSandboxOrBypass', 'ambiguous-windows-name');
const PROTECTED_NAME = createRestriction('needsSandboxOrBypass', 'protected-path');
// The classifier sees only the path, so a person must approve a write through a symlink.
const PROTECTED_TARGET = createRestriction('alwaysPrompt', 'protected-path');
const LINK_TO_OUTSIDE = createRestriction('alwaysPrompt', 'symlink-leaves-project');
const PLAN_MODE_EDIT = createRestriction('alwaysPrompt', 'plan-mode-edit');

/** Returns the absolute path of a call. That of a Glob includes the part of its pattern before any wildcard. */
function getCallPath({ environment }: CompiledPolicy, call: Call): string {
  const path = toAbsolutePath(environment, getCallSubject(call) ?? '.');
  const { pattern } = call.input;
  if (call.tool !== 'Glob' || typeof pattern !== 'string' || !pattern.includes('/')) return path;
  return toAbsolutePath({ ...environment, cwd: path }, picomatch.scan(pattern).base);
}

/** As an allow rule, `Read(*)` applies only in the working directories, whereas `Read` applies to every file. */
const filterToolAllowRules = (rules: readonly Rule[], isInside: boolean): readonly Rule[] =>
  isInside ? rules : rules.filter((rule) => !rule.hasStarSpecifier);

function findEditApproval(policy: CompiledPolicy, path: string): MatchResult | undefined {
  const { deny, ask, allow } = matchPathRules(policy, 'Edit', path);
  return deny.length + ask.length === 0 && allow[0] ? createRuleResult(allow[0], 'edit-implies-read') : undefined;
}

export function matchReadCall(policy: CompiledPolicy, call: Call, toolAllowRules: readonly Rule[]): Match {
  const path = getCallPath(policy, call);
  const { deny, ask, allow } = matchPathRules(policy, 'Read', path);
  const isInside = isInWorkingDirectory(policy, path);
  const isBlocked = policy.settings.blockReadsOutside && isOutsideRead(policy, path);
  const outsideApproval = isInside
    ? undefined
    : isInternalFile(policy, 'Read', path)
      ? INTERNAL_FILE
      : findEditApproval(policy, path);
  return {
    rules: { deny, ask, allow: [...allow, ...filterToolAllowRules(toolAllowRules, isInside)] },
    runCheck: () => (isBlocked ? READ_BLOCKED : undefined),
    getFallback({ usesClassifier }) {
      if (outsideApproval) return outsideApproval;
      if (usesClassifier && !isInside) return READ_ANYWHERE;
      if (!usesClassifier && isAmbiguousOnWindows(path)) return AMBIGUOUS_NAME;
      return isInside ? PROJECT_READ : undefined;
    },
  };
}

export function matchEditCall(policy: CompiledPolicy, call: Call, toolAllowRules: readonly Rule[]): Match {
  const { environment, indexes, settings } = policy;
  const path = getCallPath(policy, call);
  const { deny, ask, allow } = matchPathRules(policy, 'Edit', path);
  const readDenyRules = [...indexes.deny.getToolLevelRules('Read'), ...matchPathRules(policy, 'Read', path).deny];
  const isInside = isInWorkingDirectory(policy, path);
  const isInternal = isInternalFile(policy, 'Edit', path);
  const isProtected = isProtectedPath(policy, path);
  const linksToOutside = !isInside && isLinkToOutside(policy, path);
  return {
    rules: {
      deny: [...deny, ...readDenyRules],
      ask,
      allow: linksToOutside ? allow : [...allow, ...filterToolAllowRules(toolAllowRules, isInside)],
    },
    runCheck({ mode, usesClassifier }) {
      if (!isInside && !isInternal && settings.blockWritesOutside) return WRITE_BLOCKED;
      if (isInternal || (!usesClassifier && path === `${environment.cwd}/.claude/launch.json`)) return INTERNAL_FILE;
      if (mode === 'bypassPermissions') return undefined;
      if (isProtected) return hasProtectedName(environment, path) ? PROTECTED_NAME : PROTECTED_TARGET;
      return mode === 'plan' ? PLAN_MODE_EDIT : undefined;
    },
    getFallback({ acceptsEdits }) {
      if (!acceptsEdits) return undefined;
      return isInside ? PROJECT_EDIT : linksToOutside ? LINK_TO_OUTSIDE : undefined;
    },
  };
}
