import data from '../../../../rules/rule-lints.json' with { type: 'json' };
import { type CompiledPolicy, derivePolicy } from '../../../engine/compile.ts';
import { toAbsolutePath } from '../../../engine/environment.ts';
import { isInternalFile, isProtectedPath } from '../../../engine/matchers/path/classification.ts';
import { matchPathRules, type PathAccess } from '../../../engine/matchers/path/rules.ts';
import { groupRulesByList, isNegatedRule, type Rule } from '../../../engine/rule.ts';
import { defineQuery } from '../../../util/cache.ts';
import { getPathWithin } from '../../../util/paths.ts';
import { createSamplePaths } from '../specifiers/path.ts';
import { BRACE_EXPANSION_LINT, PATTERN_LIST_LINT, type RuleLintSet } from './rule-lint.ts';

const HOME_VARIABLE_PATTERN = /^\/{0,2}(?:\$HOME\b|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)/;
const PROJECT_VARIABLE_PATTERN = /^\$(?:CLAUDE_PROJECT_DIR\b|PWD\b|\{(?:CLAUDE_PROJECT_DIR|PWD|workspaceFolder)\})/;
/** A route directory of a web framework, such as `[id]`. */
const ROUTE_SEGMENT_PATTERN = /(?<=\/)\[{1,2}(?:\.{3})?[a-z][A-Za-z]+\]{1,2}(?=\/)/;
const RELATIVE_PREFIX_PATTERN = /^(?:\.\/|\*\*?\/)/;

const startsWithAny = (path: string, names: readonly string[]): boolean =>
  names.some((name) => path.startsWith(name) && /^(?:[/*]|$)/.test(path.slice(name.length)));

const isLikelyAbsolutePath = (path: string, { environment }: CompiledPolicy): boolean =>
  startsWithAny(path, data.systemDirectories) ||
  /^\/(?:home|Users|[a-z]\/Users)\/[^/]+\//.test(path) ||
  (environment.home !== '/' && getPathWithin(environment.home, path) !== undefined);

/** In user settings, a credential dotfile is more likely in the home directory than in a project. */
const isLikelyHomePath = (path: string, { source }: Rule): boolean =>
  startsWithAny(path, data.homeDirectoryEntries) ||
  (source === 'user' && /^\.[\w-]{0,20}(?:token|credential)/.test(path));

/** On Windows, a pattern may start with a drive letter. */
const isEffectiveDrivePath = (path: string, { environment }: CompiledPolicy): boolean =>
  environment.platform === 'win32' && /^[A-Za-z]:[\\/]/.test(path);

/** Converts an absolute `path` to a specifier, relative to the project or the home directory if possible. */
function toPathSpecifier(path: string, { environment }: CompiledPolicy): string {
  const projectPath = getPathWithin(environment.cwd, path);
  if (projectPath) return `./${projectPath}`;
  const homePath = getPathWithin(environment.home, path);
  return homePath ? `~/${homePath}` : `/${path}`;
}

/** Returns the policy with only the deny and ask rules of `source` that are not negated. */
const getPolicyWithoutNegations = defineQuery((policy: CompiledPolicy, source: Rule['source']) => {
  const rules = [...policy.rules.deny, ...policy.rules.ask];
  return derivePolicy(policy, groupRulesByList(rules.filter((rule) => rule.source === source && !isNegatedRule(rule))));
});

/** Whether rules match the paths of `negation`, and it excludes those paths from no rule of its own source. */
function isNegationIneffective(negation: Rule, policy: CompiledPolicy): boolean {
  const { tool, list, source } = negation;
  return createSamplePaths(policy, negation, 'x').every((path) => {
    const matchedRules = matchPathRules(policy, tool as PathAccess, path)[list];
    if (matchedRules.length === 0) return false;
    const sourceRules = matchPathRules(getPolicyWithoutNegations(policy, source), tool as PathAccess, path)[list];
    return sourceRules.every((rule) => matchedRules.includes(rule));
  });
}

export const PATH_LINTS = {
  simpleTextPattern: /^(?:[.~]\/)?\.?[\w*-]+(?:(?:\/\.?|\.)[\w*-]+)*\/?$/,
  lints: [
    { code: 'padded-path', pattern: /^\s/, suggestFix: (text) => [text.trim()] },
    { code: 'quoted-path', pattern: /^(["']).+\1$/, suggestFix: (text) => [text.slice(1, -1)] },
    {
      code: 'unexpanded-variable',
      pattern: HOME_VARIABLE_PATTERN,
      suggestFix: (text) => [text.replace(HOME_VARIABLE_PATTERN, '~')],
    },
    {
      code: 'unexpanded-variable',
      pattern: PROJECT_VARIABLE_PATTERN,
      suggestFix: (text, { source }) => [text.replace(PROJECT_VARIABLE_PATTERN, source === 'user' ? '.' : '')],
    },
    {
      code: 'unexpanded-variable',
      pattern: /^(?:\$\{?[A-Z_]{2}|%[A-Z_]+%)/,
    },
    {
      code: 'windows-path',
      pattern: /^\/{0,2}[A-Za-z]:[\\/]/,
      appliesTo: (text, _, policy) => !isEffectiveDrivePath(text, policy),
      suggestFix: (text) => [text.replace(/^\/*(.):/, (_, drive) => `//${drive.toLowerCase()}`).replaceAll('\\', '/')],
    },
    {
      code: 'path-regex',
      pattern: /^\^|\(\w+\||[!@+]\(|\w\$$/,
    },
    {
      code: 'backslash-separator',
      pattern: /[\w*]\\[\w*]|^[~.]\\/,
      appliesTo: (text, _, policy) => !text.includes('/') && !isEffectiveDrivePath(text, policy),
      suggestFix: (text) => [text.replaceAll('\\', '/')],
    },
    BRACE_EXPANSION_LINT,
    { ...PATTERN_LIST_LINT, pattern: /^[^(,|]*(?:, |\||,[.*~])/, appliesTo: (text) => !/[^,|] [^|]/.test(text) },
    {
      code: 'route-brackets',
      pattern: ROUTE_SEGMENT_PATTERN,
      suggestFix: (text) => [
        text.replace(new RegExp(ROUTE_SEGMENT_PATTERN, 'g'), (directory) => directory.replace(/[[\]]/g, '\\$&')),
      ],
    },
    {
      code: 'command-suffix-in-path',
      pattern: /.:\*$/,
      suggestFix: (text) => [text.replace(/(\/?):\*$/, (_, slash) => (slash ? '/**' : '*'))],
    },
    {
      code: 'parent-directory',
      pattern: /(?:^|\/)\.\.(?:\/|$)|\/\.\//,
      suggestFix: (text, _, policy) => [toPathSpecifier(toAbsolutePath(policy.environment, text), policy)],
      isSpeculative: true,
    },
    {
      code: 'anchor-only',
      pattern: /^(?:[.~]\/?|\/\/?)$/,
      suggestFix: (text) => [`${text.replace(/\/$/, '')}/**`],
      isSpeculative: true,
    },
    {
      code: 'relative-glob-in-managed-settings',
      runsOnSimpleText: true,
      pattern: /^\/?\*\*(?:\/\*)?$/,
      appliesTo: (_, { source, list }) => source === 'managed' && list !== 'allow',
      suggestFix: () => ['//**'],
      isSpeculative: true,
      isPartial: true,
    },
    {
      code: 'single-slash-absolute-path',
      pattern: /^\/[^/]/,
      appliesTo: (text, { source }, policy) =>
        isLikelyAbsolutePath(text, policy) ||
        (source === 'user' && startsWithAny(text, data.systemOrProjectDirectories)),
      suggestFix: (text) => [`/${text}`],
    },
    {
      code: 'ambiguous-single-slash',
      pattern: /^\/[^/]/,
      appliesTo: (text) => startsWithAny(text, data.systemOrProjectDirectories),
      suggestFix: (text) => [`/${text}`],
      isSpeculative: true,
      isPartial: true,
    },
    {
      code: 'single-slash-in-user-settings',
      pattern: /^\/[^/]/,
      appliesTo: (text, { source }) => source === 'user' && !startsWithAny(text, data.configDirectoryEntries),
      suggestFix: (text) => [text.slice(1)],
      isSpeculative: true,
      isPartial: true,
    },
    {
      code: 'missing-home-prefix',
      runsOnSimpleText: true,
      pattern: /^(?:\.\/|\*\*?\/)?\./,
      appliesTo: (text, rule) =>
        rule.list !== 'allow' && isLikelyHomePath(text.replace(RELATIVE_PREFIX_PATTERN, ''), rule),
      suggestFix: (text) => [`~/${text.replace(RELATIVE_PREFIX_PATTERN, '')}`],
      isPartial: true,
    },
    {
      code: 'negation-in-allow',
      pattern: /^!/,
      appliesTo: (_, { list }) => list === 'allow',
    },
    {
      code: 'ineffective-negation',
      pattern: /^!/,
      appliesTo: (_, rule, policy) => isNegationIneffective(rule, policy),
    },
    {
      code: 'protected-path-allow',
      runsOnSimpleText: true,
      pattern: /(?:^|\/)\.\w/,
      appliesTo: (_, rule, policy) =>
        rule.list === 'allow' &&
        rule.tool === 'Edit' &&
        createSamplePaths(policy, rule, 'x').every(
          (path) => isProtectedPath(policy, path) && !isInternalFile(policy, 'Edit', path),
        ),
      isPartial: true,
    },
  ],
} as const satisfies RuleLintSet;
