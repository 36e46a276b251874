import { expect, it } from 'vitest';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { createTestHost, HOME, PROJECT } from '../support/project.ts';

const findScripts = (command, files, options) =>
  loadWorkspace(createTestHost(files, options))
    .scripts.find({ command, origin: 'project', pluginRoot: `${HOME}/plugin` })
    .map(({ label, status }) => `${label} ${status}`);

it.each([
  '"$CLAUDE_PROJECT_DIR"/tools/a.py',
  'python3 -u ${CLAUDE_PROJECT_DIR:-.}/tools/a.py --flag',
  'cd tools && timeout 5 python3 a.py',
  'uv run --quiet tools/a.py',
  'bash -c "./tools/a.py"',
  'ROOT=$(git rev-parse --show-toplevel); env A=1 "$ROOT/tools/a.py"',
])('finds the script of %s', (command) => {
  expect(findScripts(command, { 'tools/a.py': '' })).toEqual(['tools/a.py read']);
});

it('follows sourced files and local imports', () => {
  const files = {
    '~/plugin/a.sh': 'source "$(dirname "$0")/b.sh"',
    '~/plugin/b.sh': 'node "$CLAUDE_PLUGIN_ROOT/c.js"; ./missing.sh',
    '~/plugin/c.js': "require('./d')",
    '~/plugin/d.js': '',
  };
  expect(findScripts('${CLAUDE_PLUGIN_ROOT}/a.sh', files)).toEqual([
    '~/plugin/a.sh read',
    '~/plugin/b.sh read',
    '~/plugin/c.js read',
    'missing.sh missing',
    '~/plugin/d.js read',
  ]);
});

it.each([
  ['bash ~/notes.sh', '~/notes.sh'],
  ['bash outside.sh', 'outside.sh'],
  ['bash unrelated.sh', 'unrelated.sh'],
  ['source .env', '.env'],
])('does not read the file of %s', (command, label) => {
  const links = { [`${PROJECT}/outside.sh`]: `${HOME}/notes.sh`, [`${PROJECT}/unrelated.sh`]: `${PROJECT}/.git/HEAD` };
  expect(findScripts(command, { '~/notes.sh': 'text', '.env': 'A=1' }, { links })).toEqual([`${label} unread`]);
});

it("collects the secrets of a helper's script", () => {
  const files = { '.claude/settings.json': { apiKeyHelper: './key.sh' }, 'key.sh': `echo ghp_${'a1B2c3'.repeat(6)}` };
  expect(loadWorkspace(createTestHost(files)).secrets).not.toEqual([]);
});

it('stops parsing a script at deeply nested substitutions', () => {
  const host = createTestHost({ 'a.sh': `ls\necho ${'$(echo '.repeat(100)}${')'.repeat(100)}` });
  const { shell } = loadWorkspace(host).scripts.getCode({ command: 'sh a.sh' }).calls[0].code;
  expect(shell).toEqual({ commands: [expect.objectContaining({ words: ['ls'] })], isTruncated: true });
});
