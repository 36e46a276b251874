import documentTemplate from '../../../templates/html/document.hbs';
import type { DocumentBlock } from '../documents/render.ts';
import { HTML_HELPERS } from './template-helpers.ts';

/** Renders `blocks` as a page with one card for each heading. */
export function renderDocumentHtml(blocks: readonly DocumentBlock[]): string {
  const sections: { name?: string; blocks: DocumentBlock[] }[] = [{ blocks: [] }];
  let title = '';
  for (const block of blocks) {
    if ('title' in block) title = block.title;
    else if ('heading' in block) sections.push({ name: block.heading, blocks: [] });
    else sections.at(-1)?.blocks.push(block);
  }
  return documentTemplate({ title, sections }, { helpers: HTML_HELPERS });
}
