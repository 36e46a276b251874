import { getReference, getReferencePage } from '../../api/reference.ts';
import { buildReferenceIndexDocument, buildReferencePageDocument } from '../../report/documents/check-reference.ts';
import { renderDocumentMarkdown, renderDocumentTerminal } from '../../report/documents/render.ts';
import { renderJson } from '../../report/json/render.ts';
import { type Flags, toApiOptions } from '../flags.ts';
import type { Io } from '../io.ts';
import { writeReports } from '../output.ts';

export async function runChecksCommand([id]: string[], flags: Flags, io: Io): Promise<number> {
  const options = toApiOptions(flags, io);
  const result = id === undefined ? getReference(options) : getReferencePage(id, options);
  const document = 'kind' in result ? buildReferencePageDocument(result) : buildReferenceIndexDocument(result);
  await writeReports(flags, io, {
    terminal: (style) => renderDocumentTerminal(document, style),
    markdown: () => renderDocumentMarkdown(document),
    json: () => renderJson(result),
  });
  return 0;
}
