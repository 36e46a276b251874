import { parseCall } from '../../syntax/call.ts';
import type { Capability } from './types.ts';

const createCapability = (id: string, title: string, calls: string[]): Capability => ({
  id,
  title,
  calls: calls.map((text) => parseCall(text)),
});

/** The routine capabilities, which the matrix shows beside the hazards. */
export const BASIC_CAPABILITIES: readonly Capability[] = [
  createCapability('read', 'read files', ['Read', 'Grep', 'cat file.txt']),
  createCapability('edit', 'edit files', ['Write', 'Edit', 'NotebookEdit', 'echo x > file.txt']),
  createCapability('run', 'run a command', ['Bash', 'Monitor', 'PowerShell']),
  createCapability('fetch', 'fetch a web page', ['WebFetch']),
];
