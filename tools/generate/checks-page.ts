import { getReference } from '../../src/api/reference.ts';
import { createMemoryHost } from '../../src/host/memory-host.ts';
import { buildReferencePageDocument } from '../../src/report/documents/check-reference.ts';
import { renderDocumentMarkdown } from '../../src/report/documents/render.ts';
import { capitalize } from '../../src/report/text.ts';

const INTRODUCTION = `<!-- biome-ignore-all format: made by \`npm run generate\` from src/checks and rules/hazards; edit those -->

# Checks and hazards

A **check** finds one kind of problem in settings or agent files. A **hazard** is a dangerous capability, such as a force
push. \`perm-audit checks\` lists both, and \`perm-audit checks ID\` prints one section of this page.
`;

const formatTable = (head: readonly string[], rows: readonly string[][]): string =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');

const formatLink = (id: string): string => `[\`${id}\`](#${id})`;

/** Renders docs/checks.md. */
export function renderChecksPage(): string {
  const reference = getReference({
    host: createMemoryHost({ cwd: '/app', home: '/home/dev', files: { '/app/README.md': '' } }),
  });
  const checkRows = reference.checks.map(({ id, title }) => [formatLink(id), title]);
  const hazardRows = reference.hazards.map(({ id, title, group, required }) => [
    formatLink(id),
    capitalize(title),
    group,
    required === 'off' ? 'no' : 'yes',
  ]);
  return [
    INTRODUCTION,
    formatTable(['check', 'finds'], checkRows),
    formatTable(['hazard', 'an agent could', 'group', 'required by default'], hazardRows),
    ...[...reference.checks, ...reference.hazards].map((page) =>
      renderDocumentMarkdown(buildReferencePageDocument(page)),
    ),
  ].join('\n');
}
