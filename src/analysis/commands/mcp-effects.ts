import data from '../../../rules/command-keywords.json' with { type: 'json' };
import { parseMcpToolName } from '../../syntax/tools.ts';

const READ_KEYWORDS = [...data.readKeywords, ...data.mcpReadKeywords];

/** Infers what an MCP tool does from the verbs in its name. `get_merge_request` reads, and `get_and_delete` does not. */
export function inferMcpToolEffect(name: string): 'read' | 'destructive' | 'unknown' {
  const clauses = (parseMcpToolName(name)?.tool ?? '')
    .replace(/(?<=[a-z])(?=[A-Z])/g, '_')
    .toLowerCase()
    .replace(/merge[_-]request(?!$)|(?<=.)merge[_-]request/g, 'request')
    .split(/[_-](?:and|or)[_-]/);
  const effects = clauses.map((clause) => {
    for (const word of clause.split(/[^a-z]+/)) {
      if (data.mcpWriteKeywords.includes(word)) return 'destructive';
      if (READ_KEYWORDS.includes(word)) return 'read';
      if (data.writeKeywords.includes(word) || data.mcpChangeKeywords.includes(word)) break;
    }
    return 'unknown';
  });
  if (effects.includes('destructive')) return 'destructive';
  return effects.includes('unknown') ? 'unknown' : 'read';
}
