import { defineConfig } from 'vitest/config';
import { bundlePageScripts, PAGE_SCRIPTS_MODULE } from './tools/build/page-scripts.ts';
import { compileTemplateModule, isTemplate } from './tools/build/templates.ts';

export default defineConfig({
  plugins: [
    { name: 'templates', enforce: 'pre', load: (path) => (isTemplate(path) ? compileTemplateModule(path) : null) },
    {
      name: 'page-scripts',
      resolveId: (id) => (id === PAGE_SCRIPTS_MODULE ? id : null),
      load: async (id) => (id === PAGE_SCRIPTS_MODULE ? `export default ${(await bundlePageScripts()).json};` : null),
    },
  ],
  test: {
    include: ['test/**/*.test.ts'],
    // The default leaves one core idle, which is half of a two-core machine.
    maxWorkers: '100%',
    // src has no module-level state, so test files can share loaded modules and their optimized code.
    isolate: false,
    unstubEnvs: true,
    testTimeout: 180_000,
    hookTimeout: 120_000,
  },
});
