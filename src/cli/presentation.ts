import { CHECKS } from '../checks/registry.ts';
import { formatNameHint } from '../messages/name-hint.ts';
import type { Portfolio, Report } from '../report/json/report-types.ts';
import { redactMessage } from '../report/redaction.ts';
import { CRITERION_KINDS, type Criterion, type Presentation } from '../report/view/portfolio-selection.ts';
import { unique } from '../util/collections.ts';
import { AuditError } from '../util/error.ts';
import { formatDirectoryArguments, quoteShellArgument } from '../util/shell.ts';
import { formatInlineCode } from '../util/text.ts';
import type { Flags } from './flags.ts';
import type { Io } from './io.ts';

/** An unknown id is an error, since it would match no project and read as good news. */
function parseCriterion(text: string, reports: readonly Report[]): Criterion {
  const [name = '', id] = text.split(/=(.*)/s);
  const kind = CRITERION_KINDS.find((candidate) => candidate === name);
  if (!kind || id === '')
    throw new AuditError(
      `--filter and --sort take hazard, check or invocation, with an optional =ID, not ${formatInlineCode(text)}`,
    );
  if (id === undefined || kind === 'invocation' || reports.length === 0) return { kind, id };
  const ids =
    kind === 'check'
      ? CHECKS.map(({ meta }) => meta.id)
      : unique(reports.flatMap(({ hazards }) => hazards.map((hazard) => hazard.id)));
  if (ids.includes(id)) return { kind, id };
  throw new AuditError(`there is no ${kind} named ${formatInlineCode(id)}. ${formatNameHint(id, ids)}`);
}

/** Formats the flags that decide what `suggest` and `fix` propose. */
function formatInputFlags({
  sources,
  config,
  extends: floors,
  home,
  managed,
  claudeArgs,
  invocation,
  untrusted,
}: Flags): string {
  const values = {
    sources: sources?.join(),
    config,
    extends: floors,
    home,
    managed,
    'claude-args': claudeArgs,
    invocation,
  };
  const words = Object.entries(values).flatMap(([name, value]) =>
    [value ?? []].flat().map((text) => ` --${name}${text.startsWith('-') ? '=' : ' '}${quoteShellArgument(text)}`),
  );
  return words.join('') + (untrusted ? ' --untrusted' : '');
}

export function createPresentation(result: Report | Portfolio, dir: string, flags: Flags, { host }: Io): Presentation {
  if (!('projects' in result) && (flags.filter || flags.sort))
    throw new AuditError('--filter and --sort need several directories');
  const reports = 'projects' in result ? result.projects.flatMap((each) => ('error' in each ? [] : each)) : [];
  const commandArguments =
    ('projects' in result || dir === '.' ? '' : formatDirectoryArguments([dir])) + formatInputFlags(flags);
  return {
    filter: flags.filter?.map((text) => parseCriterion(text, reports)),
    sort: flags.sort?.map((text) => parseCriterion(text, reports)),
    commandArguments: commandArguments && redactMessage(host, commandArguments),
  };
}
