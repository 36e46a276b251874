import { build } from 'esbuild';
import { renderNotices } from './notices.ts';
import { createHashSource, templatesPlugin } from './templates.ts';

export const PAGE_SCRIPTS_MODULE = 'virtual:page-scripts';

/** Text that ends an inline script early, or that starts a workflow command if the page is printed to a CI log. */
const UNSAFE_TEXT_PATTERN = /<\/script|<!--|^\s*::|##(?:vso)?\[/im;

async function bundlePageScript(entryPoint: string) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entryPoint],
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    legalComments: 'none',
    write: false,
    metafile: true,
    logLevel: 'warning',
    plugins: [templatesPlugin],
  });
  // A report is shared without the package, so it carries the licenses of the code in it.
  const notices = renderNotices([metafile], 'This script contains the following software.');
  // The HTML parser turns CRLF into LF before the browser hashes the script.
  const code = `${outputFiles[0]?.text}${notices && `/*\n${notices.replaceAll('*/', '* /')}*/`}`.replace(
    /\r\n?/g,
    '\n',
  );
  const unsafeText = UNSAFE_TEXT_PATTERN.exec(code)?.[0];
  if (unsafeText) throw new Error(`cannot inline the bundle of ${entryPoint}: it contains ${unsafeText}`);
  return { script: { code, hash: createHashSource(code) }, metafile };
}

/** Returns the JSON value of `PAGE_SCRIPTS_MODULE`, and esbuild's metafiles. */
export async function bundlePageScripts() {
  const project = await bundlePageScript('src/browser/project-page.ts');
  const portfolio = await bundlePageScript('src/browser/portfolio-page.ts');
  return {
    json: JSON.stringify({ project: project.script, portfolio: portfolio.script }),
    metafiles: [project.metafile, portfolio.metafile],
  };
}
