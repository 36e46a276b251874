import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { createAgentFiles } from '../../support/project.ts';

const TOOL_LISTS = ['Read', 'Edit', 'Bash', 'WebFetch', 'Read, Edit', 'Read, WebFetch', 'Edit, WebFetch'];

/** Each has its own column. */
const AGENTS = ['', 'permissionMode: dontAsk'].flatMap((modeLine, row) =>
  TOOL_LISTS.map((tools, column) => ({ name: `agent${row}x${column}`, lines: `tools: ${tools}\n${modeLine}` })),
);

AGENTS.push({ name: 'agent2x0', lines: 'tools: Read, Edit, WebFetch' });

export const WIDE_MATRIX_FILES = Object.assign({}, ...AGENTS.map(({ name, lines }) => createAgentFiles(name, lines)));

/** Asserts that the matrix of `WIDE_MATRIX_FILES` is in `pdf` as three tables, with every agent and repeated headings. */
export function expectPrintedMatrix(pdf) {
  const text = execFileSync('pdftotext', ['-raw', '-', '-'], { input: pdf, encoding: 'utf8' });
  const matrix = text.slice(text.indexOf('What each agent can do'), text.indexOf('Only deny and ask rules'));
  expect(AGENTS.filter(({ name }) => !matrix.includes(name))).toEqual([]);
  expect(matrix.match(/fetch a web page/g)).toHaveLength(3);
  expect(matrix.match(/Can it…/g).length).toBeGreaterThanOrEqual(3);
  expect(text).toContain('Proof:');
}
