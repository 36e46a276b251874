import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openProject } from '../../src/api/project.ts';
import { droppedSettingsCheck } from '../../src/checks/dropped-settings.ts';
import { ignoredSettingCheck } from '../../src/checks/ignored-setting/check.ts';
import { createRedactor } from '../../src/report/redaction.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { createSettingsFiles, createTestHost } from '../support/project.ts';
import { getPropertyOptions } from '../support/property-options.ts';

const PROPERTY_OPTIONS = getPropertyOptions(200);

const KEYS =
  `permissions deny Deny allow ask defaultMode hooks PreToolUse Stop matcher type command url args sandbox enabled
  mcpServers enabledPlugins deniedMcpServers serverUrl projects name agents env __proto__ constructor`.split(/\s+/);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom('null', 'true', '5', '""', '"command"', '"Bash(make *)"', '"Read(.env)"'),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items}]`),
    tie('object'),
  ),
  object: fc
    .array(fc.tuple(fc.constantFrom(...KEYS), tie('json')), { maxLength: 4 })
    .map((members) => `{${members.map(([key, value]) => `"${key}": ${value}`)}}`),
}));

const PATHS = [
  '.claude/settings.json',
  '/etc/claude-code/managed-settings.json',
  '.mcp.json',
  '~/.claude.json',
  '.claude/skills/a/.claude-plugin/plugin.json',
];

const applyTextEdits = (text, edits) =>
  edits
    .toSorted((a, b) => b.span.offset - a.span.offset || b.span.length - a.span.length)
    .reduce(
      (result, { span, text }) => result.slice(0, span.offset) + text + result.slice(span.offset + span.length),
      text,
    );

it('loads any JSON in any file, and proposes only fixes that keep it valid', () => {
  fc.assert(
    fc.property(json, (text) => {
      const project = openProject({ host: createTestHost(Object.fromEntries(PATHS.map((path) => [path, text]))) });
      const items = [droppedSettingsCheck, ignoredSettingCheck].flatMap((check) => check.run(project));
      for (const { fix = [] } of items) expect(() => JSON.parse(applyTextEdits(text, fix))).not.toThrow();
    }),
    PROPERTY_OPTIONS,
  );
}, 0);

it('redacts a generated password in its raw and decoded forms', () => {
  const password = fc.stringMatching(/^Zq9[\w!#$%*+./:=?@^~é-]{4,30}7$/);
  const command = fc.constantFrom(
    'DB_PASSWORD=% run',
    'run --token "%"',
    "curl -H 'Authorization: Bearer %'",
    'curl -u me:% x',
  );
  fc.assert(
    fc.property(password, command, (secret, template) => {
      const rule = `Bash(${template.replace('%', () => secret)})`;
      const workspace = loadWorkspace(createTestHost(createSettingsFiles({ allow: [rule] })));
      const redacted = createRedactor(workspace).maskSecrets(`${rule}\n${workspace.settings[0].file.text}`);
      expect(redacted).not.toMatch(/Zq9|•7/);
    }),
    PROPERTY_OPTIONS,
  );
}, 0);
