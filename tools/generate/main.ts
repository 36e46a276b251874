import { writeFileSync } from 'node:fs';
import { renderChecksPage } from './checks-page.ts';
import { renderConfigSchema } from './config-schema.ts';

const RENDERERS = { 'docs/checks.md': renderChecksPage, 'schemas/config.schema.json': renderConfigSchema };

for (const [path, render] of Object.entries(RENDERERS)) {
  writeFileSync(new URL(`../../${path}`, import.meta.url), render());
  console.log(`Wrote ${path}`);
}
