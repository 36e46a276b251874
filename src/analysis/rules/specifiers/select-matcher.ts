import type { Rule } from '../../../engine/rule.ts';
import { getToolKind } from '../../../syntax/tools.ts';
import { commandSpecifierMatcher } from './command.ts';
import { domainSpecifierMatcher } from './domain.ts';
import { pathSpecifierMatcher } from './path.ts';
import type { SpecifierMatcher } from './specifier-matcher.ts';
import { toolLevelMatcher, valueSpecifierMatcher } from './tool.ts';

export function getSpecifierMatcher({ tool, specifier }: Rule): SpecifierMatcher {
  if (specifier === undefined) return toolLevelMatcher;
  if (tool === 'Read' || tool === 'Edit') return pathSpecifierMatcher;
  if (tool === 'WebFetch' && specifier.startsWith('domain:')) return domainSpecifierMatcher;
  return getToolKind(tool) === 'shell' ? commandSpecifierMatcher : valueSpecifierMatcher;
}
