import type { Call } from '../syntax/call.ts';
import { getToolKind, parseMcpToolName, TOOLS } from '../syntax/tools.ts';
import { BoundedCache, getOrCompute } from '../util/cache.ts';
import { groupBy } from '../util/collections.ts';
import { createInvertedIndex } from '../util/inverted-index.ts';
import { createPrefixIndex } from '../util/prefix-index.ts';
import { matchesWildcard } from '../util/wildcard.ts';
import { toLiteralPattern } from './matchers/path/pattern.ts';
import { collapseBlanks, matchesCommand } from './matchers/shell/pattern.ts';
import { getCommandPattern, getPathPattern, getRuleDomain, NO_RULES, type Rule } from './rule.ts';

type RuleLookup = (text: string) => readonly Rule[];

/** The rules that name one tool, directly, by its MCP server or by a glob. */
interface ToolNameRules {
  toolLevel: readonly Rule[];
  /** `Tool(parameter:value)` rules, by parameter. */
  byParameter?: ReadonlyMap<string | undefined, Rule[]>;
}

const NO_TOOL_NAME_RULES: ToolNameRules = { toolLevel: NO_RULES };

/** In an allow rule, a tool-name glob is effective only after a complete MCP server name. */
export function isEffectiveToolGlob({ tool, list }: Rule): boolean {
  if (list !== 'allow') return true;
  const mcpName = parseMcpToolName(tool);
  return mcpName?.tool !== undefined && !mcpName.server.includes('*');
}

/** `Tool(parameter:value)` is effective in deny and ask rules, and for the main field only of Agent and Skill. */
function getParameterName({ specifier = '', list }: Rule, tool: string): string | undefined {
  const colonIndex = specifier.indexOf(':');
  if (list === 'allow' || colonIndex < 0 || tool === 'WebFetch') return undefined;
  const name = specifier.slice(0, colonIndex).trim();
  return name !== TOOLS.get(tool)?.field || tool === 'Agent' || tool === 'Skill' ? name : undefined;
}

const matchesParameterValue = ({ specifier = '' }: Rule, value: unknown): boolean =>
  typeof value !== 'object' && matchesWildcard(specifier.slice(specifier.indexOf(':') + 1).trim(), String(value));

/** The lookups over one rule list. Each is built on first use, and derived policies share those of unchanged lists. */
export class RuleIndex {
  readonly #byTool: Map<string, Rule[]>;
  readonly #toolGlobs: readonly Rule[];
  readonly #byToolName = new BoundedCache<string, ToolNameRules>();
  readonly #specifierLookups = new Map<string, RuleLookup>();

  constructor(rules: readonly Rule[]) {
    this.#byTool = groupBy(rules, (rule) => rule.tool);
    this.#toolGlobs = rules.filter((rule) => rule.tool.includes('*') && isEffectiveToolGlob(rule));
  }

  /** Returns the rules whose tool name is exactly `tool`. */
  getToolRules(tool: string): readonly Rule[] {
    return this.#byTool.get(tool) ?? NO_RULES;
  }

  /** Returns the rules without a specifier that apply to `tool`. */
  getToolLevelRules(tool: string): readonly Rule[] {
    return this.#getToolNameRules(tool).toolLevel;
  }

  hasSpecifierRules(tool: string): boolean {
    return this.getToolRules(tool).some((rule) => rule.specifier !== undefined);
  }

  /** Returns the rules that match a call by its tool name, or as `Tool(parameter:value)`. */
  matchToolName({ tool, input }: Call): readonly Rule[] {
    const { toolLevel, byParameter } = this.#getToolNameRules(tool);
    if (!byParameter?.size) return toolLevel;
    let rules = toolLevel;
    for (const name of Object.keys(input)) {
      const matching = byParameter.get(name)?.filter((rule) => matchesParameterValue(rule, input[name]));
      if (matching) rules = rules.concat(matching);
    }
    return rules;
  }

  /** Returns the specifier rules of `tool` that could match `subject`: a command, path, host or agent name. */
  findCandidates(tool: string, subject: string): readonly Rule[] {
    if (!this.#byTool.has(tool)) return NO_RULES;
    return getOrCompute(this.#specifierLookups, tool, this.#createSpecifierLookup)(subject);
  }

  /** Returns the specifier rules of the shell `tool` whose pattern matches the text `command`. */
  matchCommand(tool: string, command: string): readonly Rule[] {
    if (!this.#byTool.has(tool)) return NO_RULES;
    const candidates = this.findCandidates(tool, collapseBlanks(command));
    return candidates.length === 0
      ? NO_RULES
      : candidates.filter((rule) => matchesCommand(getCommandPattern(rule), command));
  }

  /** A policy that is derived to evaluate one rule has two empty lists. */
  #getToolNameRules(tool: string): ToolNameRules {
    return this.#byTool.size === 0 ? NO_TOOL_NAME_RULES : this.#byToolName.getOrCompute(tool, this.#findToolNameRules);
  }

  readonly #findToolNameRules = (tool: string): ToolNameRules => {
    const mcpName = parseMcpToolName(tool);
    const rules = [
      ...this.getToolRules(tool),
      ...(mcpName ? this.getToolRules(`mcp__${mcpName.server}`) : NO_RULES),
      ...this.#toolGlobs.filter((rule) => rule.tool !== tool && matchesWildcard(rule.tool, tool)),
    ];
    const byParameter = groupBy(rules, (rule) => getParameterName(rule, tool));
    byParameter.delete(undefined);
    return { toolLevel: rules.filter((rule) => rule.specifier === undefined), byParameter };
  };

  readonly #createSpecifierLookup = (tool: string): RuleLookup => {
    const rules = this.getToolRules(tool).filter((rule) => rule.specifier !== undefined);
    switch (getToolKind(tool)) {
      case 'shell':
        return createPrefixIndex(rules, (rule) => collapseBlanks(getCommandPattern(rule).literalPattern));
      case 'read':
      case 'edit':
        return createInvertedIndex(rules, (rule) => toLiteralPattern(getPathPattern(rule)));
      case 'fetch': {
        const domainRules = rules.filter((rule) => getRuleDomain(rule) !== undefined);
        return createInvertedIndex(domainRules, (rule) => getRuleDomain(rule) as string);
      }
      default: {
        const bySpecifier = groupBy(rules, (rule) => rule.specifier);
        return (name) => bySpecifier.get(name) ?? NO_RULES;
      }
    }
  };
}
