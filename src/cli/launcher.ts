#!/usr/bin/env node
import { loadBundle } from './bundle.ts';
import { applyV8Flags } from './v8-flags.ts';

/** The build substitutes `engines.node` from package.json. */
declare const SUPPORTED_NODE_VERSIONS: string;

// npm only warns about `engines`, and an uncaught TypeError would exit with 1, the status of a failed gate.
if (typeof process.getBuiltinModule !== 'function') {
  console.error(`perm-audit: Node.js ${process.versions.node} is not supported; use ${SUPPORTED_NODE_VERSIONS}`);
  process.exit(2);
}

const argv = process.argv.slice(2);
loadBundle(__dirname, require, argv[0]).main(argv, { applyV8Flags, workerFile: `${__dirname}/worker.js` });
