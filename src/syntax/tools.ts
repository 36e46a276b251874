import data from '../../rules/tools.json' with { type: 'json' };

/**
 * How a tool's calls are evaluated. A `free` tool needs no approval, a `reviewed` one only the classifier's, a `plain`
 * one needs approval and has no specifier, and an `interactive` one is itself a prompt.
 */
export type ToolKind =
  | 'shell'
  | 'read'
  | 'search'
  | 'edit'
  | 'fetch'
  | 'agent'
  | 'skill'
  | 'mcp'
  | 'plain'
  | 'free'
  | 'reviewed'
  | 'interactive';

export interface Tool {
  kind: ToolKind;
  /** The input field that a rule's specifier is matched against. */
  field?: string;
  /** Sample values for the other required input fields. */
  otherInput?: Record<string, unknown>;
  /** A value of `field` that represents a typical call. */
  defaultSubject?: string;
  /** Only the main conversation has it, or only agents that run in the foreground. */
  availableTo?: 'main' | 'foreground';
  /** The tool whose specifier rules and tool-level deny and ask rules apply to this one. */
  ruleTool?: string;
  /** On other platforms it is optional. */
  platform?: string;
  /** It exists only where a variable or a flag adds it. */
  isOptional?: boolean;
}

/** The release that the data in `rules/` describes. */
export const CLAUDE_CODE_VERSION: string = data.claudeCodeVersion;
export const TOOLS: ReadonlyMap<string, Tool> = new Map(Object.entries(data.tools as Record<string, Tool>));
export const KNOWN_TOOLS: readonly string[] = [...TOOLS.keys()];
const ALIASES = new Map(Object.entries(data.aliases));

export const resolveToolAlias = (name: string): string => ALIASES.get(name) ?? name;

export const getToolKind = (tool: string): ToolKind =>
  TOOLS.get(tool)?.kind ?? (tool.startsWith('mcp__') ? 'mcp' : 'plain');

/** Returns the tool that a specifier rule for `tool` must name: `Bash` for `Monitor`, `Edit` for `Write`. */
export function getRuleTool(tool: string): string {
  const kind = getToolKind(tool);
  if (kind === 'read' || kind === 'search') return 'Read';
  return kind === 'edit' ? 'Edit' : (TOOLS.get(tool)?.ruleTool ?? tool);
}

/** Splits `mcp__server__tool` or `mcp__server`. */
export function parseMcpToolName(name: string): { server: string; tool?: string } | undefined {
  if (!name.startsWith('mcp__')) return undefined;
  const end = name.indexOf('__', 5);
  return end < 0 ? { server: name.slice(5) } : { server: name.slice(5, end), tool: name.slice(end + 2) };
}
