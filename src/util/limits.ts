import { AuditError } from './error.ts';

const MB = 1024 * 1024;

/** Input limits for one audit. Keep docs/files.md in sync. */
const LIMITS = {
  fileSize: { maximum: 4 * MB, description: '4 MB for one file' },
  stateSize: { maximum: 32 * MB, description: "32 MB for Claude Code's state file" },
  callsSize: { maximum: 32 * MB, description: '32 MB for a list of calls' },
  totalSize: { maximum: 64 * MB, description: '64 MB for all files together' },
  frontmatterSize: { maximum: MB / 4, description: '256 KB of frontmatter' },
  values: { maximum: 100_000, description: '100,000 values in one file' },
  nesting: { maximum: 64, description: '64 levels of nesting' },
  aliases: { maximum: 100, description: '100 YAML aliases in one file' },
  pattern: { maximum: 1024, description: '1,024 characters for a path or a pattern' },
  calls: { maximum: 50_000, description: '50,000 calls' },
  entries: { maximum: 20_000, description: '20,000 files and directories of agents, skills and commands' },
  transcriptRecord: { maximum: 32 * MB, description: '32 MB for one transcript record' },
  transcriptFiles: { maximum: 100_000, description: '100,000 transcript files and directories' },
};
export type Limit = keyof typeof LIMITS;

export const getLimit = (limit: Limit): number => LIMITS[limit].maximum;

export const createLimitError = (limit: Limit, label: string): AuditError =>
  new AuditError(`${label} exceeds the limit of ${LIMITS[limit].description}`);

export function enforceLimit(limit: Limit, amount: number, label: string): void {
  if (amount > LIMITS[limit].maximum) throw createLimitError(limit, label);
}
