import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Plugin, transformSync } from 'esbuild';
import Handlebars from 'handlebars';

export const isTemplate = (path: string): boolean => path.endsWith('.hbs');

/** Returns a template's text, with each `{{> name}}` line replaced by `name.hbs` from the same directory. */
function inlinePartials(path: string): string {
  return readFileSync(path, 'utf8')
    .replaceAll('\r\n', '\n')
    .replace(/^ *\{\{> ([\w-]+)\}\}\n/gm, (_, name) => inlinePartials(join(dirname(path), `${name}.hbs`)));
}

const minifyStyles = (path: string): string =>
  transformSync(readFileSync(path, 'utf8'), { loader: 'css', minify: true }).code.trim();

/** Returns the source expression that allows the inline `text` in a content security policy. */
export const createHashSource = (text: string): string =>
  `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** `{{embed a.css b.css}}` is those files' minified text; `{{hash a.css b.css}}` allows it in a security policy. */
function inlineAssets(source: string, directory: string): string {
  return source.replace(/\{\{(embed|hash) ([\w. -]+)\}\}/g, (_, kind, names: string) => {
    const text = names
      .split(' ')
      .map((name) => minifyStyles(join(directory, name)))
      .join('');
    return kind === 'embed' ? text.replaceAll('{{', '\\{{') : createHashSource(text);
  });
}

/**
 * The JavaScript module for a template. Handlebars escapes for HTML only, so every bare `{{value}}` goes through the
 * format's own `text` helper instead, and each helper escapes what it returns.
 */
export function compileTemplateModule(path: string): string {
  const escapedSource = inlinePartials(path).replace(/(?<!\{)\{\{(?!else\b)([\w.@][\w./]*)\}\}/g, '{{text $1}}');
  const source = dirname(path).endsWith('html') ? escapedSource.replace(/^ +/gm, '') : escapedSource;
  const compiled = Handlebars.precompile(inlineAssets(source, dirname(path)), { noEscape: true });
  return `import Handlebars from 'handlebars/runtime.js';\nexport default Handlebars.template(${compiled});\n`;
}

export const templatesPlugin: Plugin = {
  name: 'templates',
  setup: (bundler) =>
    bundler.onLoad({ filter: /templates/ }, ({ path }) =>
      isTemplate(path) ? { contents: compileTemplateModule(path), resolveDir: dirname(path) } : undefined,
    ),
};
