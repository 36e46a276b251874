/** A template, compiled by tools/build/templates.ts. */
declare module '*.hbs' {
  const render: (view: object, options: { helpers: Record<string, (...values: never[]) => unknown> }) => string;
  export default render;
}

/** The entry points of src/browser, bundled by tools/build/page-scripts.ts. `hash` is a source for `script-src`. */
declare module 'virtual:page-scripts' {
  const scripts: Record<'project' | 'portfolio', { code: string; hash: string }>;
  export default scripts;
}
