import { mapDirectories } from '../../api/directories.ts';
import { type ExplainOptions, explainCall, explainCalls, explainHazard, runExplainHazard } from '../../api/explain.ts';
import { toAbsolutePath } from '../../engine/environment.ts';
import { wrapReadError } from '../../host/read.ts';
import {
  buildExplanationDocument,
  buildHazardDocument,
  generateExplanationDocuments,
} from '../../report/documents/explanation.ts';
import { buildHazardPortfolioDocument } from '../../report/documents/hazard-portfolio.ts';
import { renderDocumentMarkdown, renderDocuments, renderDocumentTerminal } from '../../report/documents/render.ts';
import { toExplanation, toHazardExplanation } from '../../report/json/explanation.ts';
import { renderJson, renderJsonArray } from '../../report/json/render.ts';
import type { Call } from '../../syntax/call.ts';
import { parseCallLines } from '../../syntax/call-input.ts';
import { AuditError } from '../../util/error.ts';
import { enforceLimit } from '../../util/limits.ts';
import { hasDirectoryErrors } from '../directories.ts';
import { type Flags, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';
import { getOutputTargets, type Renderers, writeReports } from '../output.ts';

function readCalls(file: string, { host, readStdin }: Io): Call[] {
  if (file === '-') return parseCallLines(wrapReadError('standard input', readStdin), 'standard input');
  const path = toAbsolutePath(host, file);
  const found = wrapReadError(file, () => host.stat(path));
  if (!found || found.kind === 'dangling') throw new AuditError(`cannot read ${file}: there is no such file`);
  enforceLimit('callsSize', found.size, file);
  const text = wrapReadError(file, () => host.readText(path));
  return parseCallLines(text, file);
}

async function runHazardExplanation(id: string, options: ExplainOptions, flags: Flags, io: Io): Promise<number> {
  const result = explainHazard(id, options);
  await writeReports(flags, io, {
    terminal: (style) => renderDocumentTerminal(buildHazardDocument(result), style),
    markdown: () => renderDocumentMarkdown(buildHazardDocument(result)),
    json: () => renderJson(toHazardExplanation(result)),
  });
  return result.analysis.expectation?.met === false ? 1 : 0;
}

async function runHazardComparison(
  id: string,
  dirs: string[],
  options: ExplainOptions,
  flags: Flags,
  io: Io,
): Promise<number> {
  const results = mapDirectories(dirs, (dir) => runExplainHazard(id, { ...options, dir }), io.host);
  const renderers: Renderers = {
    terminal: (style) => renderDocumentTerminal(buildHazardPortfolioDocument(id, results), style),
    markdown: () => renderDocumentMarkdown(buildHazardPortfolioDocument(id, results)),
    json: () => renderJson(results),
  };
  await writeReports(flags, io, renderers, dirs);
  if (hasDirectoryErrors(results)) return 2;
  return results.projects.some((project) => 'verdict' in project && project.expectation?.met === false) ? 1 : 0;
}

async function runCallListExplanation(calls: Call[], options: ExplainOptions, flags: Flags, io: Io): Promise<number> {
  io.applyV8Flags?.();
  let status = 0;
  function* generateResults() {
    for (const result of explainCalls(calls, options)) {
      if (result.analysis.expectation?.met === false) status = 1;
      yield result;
    }
  }
  // A single report consumes each result as it is produced, so none is retained.
  const results = getOutputTargets(flags).length > 1 ? [...generateResults()] : generateResults();
  await writeReports(flags, io, {
    terminal: (style) =>
      renderDocuments(generateExplanationDocuments(results), (blocks) => renderDocumentTerminal(blocks, style)),
    markdown: () => renderDocuments(generateExplanationDocuments(results), renderDocumentMarkdown),
    json: () => renderJsonArray(results, toExplanation),
  });
  return status;
}

/** With `--hazard`, `args` are directories. Otherwise there is at most one, a call. */
export async function runExplainCommand(args: string[], flags: Flags, io: Io): Promise<number> {
  const { agent, mode, skill, expect, calls, hazard } = flags;
  const [call, ...extraArgs] = hazard === undefined ? args : [];
  if (extraArgs.length > 0 || [call, calls, hazard].filter((input) => input !== undefined).length !== 1) {
    throw new AuditError(
      "explain takes either one call in quotes, such as 'git push -f', or --calls FILE, or --hazard ID",
    );
  }
  const options = { ...toApiOptions(flags, io), agent, mode, skill, expect };
  if (hazard !== undefined && args.length > 1) return runHazardComparison(hazard, args, options, flags, io);
  if (hazard !== undefined) return runHazardExplanation(hazard, { ...options, dir: args[0] }, flags, io);
  if (call === undefined) return runCallListExplanation(readCalls(calls as string, io), options, flags, io);
  const result = explainCall(call, options);
  await writeReports(flags, io, {
    terminal: (style) => renderDocumentTerminal(buildExplanationDocument(result), style),
    markdown: () => renderDocumentMarkdown(buildExplanationDocument(result)),
    json: () => renderJson(toExplanation(result)),
  });
  return result.analysis.expectation?.met === false ? 1 : 0;
}
