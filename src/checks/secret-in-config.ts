import { posix } from 'node:path';
import { isSharedFile } from '../analysis/startup/commands.ts';
import { formatSecretKind } from '../messages/diagnostics.ts';
import { findSecrets, type Secret } from '../syntax/secrets/scan.ts';
import type { Span } from '../syntax/span.ts';
import { unique, uniqueBy } from '../util/collections.ts';
import { getPathWithin } from '../util/paths.ts';
import { formatCount, formatInlineCode, formatList } from '../util/text.ts';
import type { Workspace } from '../workspace/types.ts';
import type { Check } from './check.ts';
import { matchSecretsToSpans } from './shared/secrets.ts';

interface Messages {
  credential: { secretKind: Secret['kind']; name: string };
}

/** A part of a shared file. `commandLine` is its `command` and `args` as one text. */
interface Region {
  name: string;
  span: Span;
  commandLine?: string;
}

/** A dropped file and a disabled server count too, since the repository has their text. */
function listSharedRegions({ environment, settings, hooks, mcpServers, agents, secrets }: Workspace): Region[] {
  const isSharedServerFile = (path: string) =>
    posix.basename(path) === '.mcp.json' && getPathWithin(environment.root, path) !== undefined;
  const servers = [
    ...mcpServers.filter(({ pluginRoot, span }) => pluginRoot || isSharedServerFile(span.file.path)),
    ...agents.flatMap(({ origin, file, mcpServers }) => (isSharedFile(environment, origin, file) ? mcpServers : [])),
  ];
  return [
    ...servers.flatMap((server) =>
      'node' in server ? { name: `mcpServers.${server.name}`, span: server.node.span, commandLine: server.target } : [],
    ),
    ...hooks
      .filter(({ origin, span }) => isSharedFile(environment, origin, span.file))
      .map(({ event, span, action }) => ({ name: `hooks.${event}`, span, commandLine: action })),
    ...settings
      .filter(({ source, file }) => isSharedFile(environment, source, file))
      .flatMap(({ tree }) => [...(tree?.members ?? [])])
      .flatMap(([key, { span, members = [] }]) => {
        if (key === 'permissions') return [];
        return key === 'env'
          ? [...members].map(([name, node]) => ({ name: `env.${name}`, span: node.span }))
          : { name: key, span };
      }),
    ...unique(secrets.map(({ span }) => span.file))
      .filter(({ path }) => isSharedServerFile(path))
      .map((file) => ({ name: 'mcpServers', span: { file, offset: 0, length: file.text.length } })),
  ];
}

/** Finds a credential that only the joined arguments show, as in `["--token", "…"]`. */
function findArgumentSecrets(item: Region) {
  const { file, offset, length } = item.span;
  const rawText = file.text.slice(offset, offset + length);
  return findSecrets({ ...file, text: item.commandLine ?? '' }).flatMap((secret) => {
    const index = rawText.indexOf(secret.representations[0]?.value ?? '');
    const span = { file, offset: offset + index, length: secret.span.length };
    return secret.isHighConfidence && index >= 0 ? { item, secret: { ...secret, span } } : [];
  });
}

export const secretInConfigCheck: Check<Messages> = {
  meta: {
    id: 'secret-in-config',
    title: 'Credential in a shared file',
    severityRange: ['high', 'high'],
    threat:
      'A token in the `env`, a hook or an MCP server of a shared file reaches everyone who has the repository, and stays in its history.',
    remediation:
      'Revoke the credential. Put the new one in `.claude/settings.local.json` or in your environment, and refer to that variable.',
    example: {
      bad: { '.claude/settings.json': { env: { DATABASE_URL: 'postgres://app:EXAMPLE-PASSWORD@db/app' } } },
      good: { '~/.claude/settings.json': { env: { DATABASE_URL: 'postgres://app:EXAMPLE-PASSWORD@db/app' } } },
    },
    hasCredentialSubjects: true,
  },
  messages: {
    credential: {
      summary: (items) =>
        `Shared files hold ${formatCount(items.length, 'credential')}, in ${formatList(unique(items.map(({ name }) => formatInlineCode(name))), { maxCount: 4 })}.`,
      note: ({ name, secretKind }) =>
        `${formatInlineCode(name)} shows ${formatSecretKind(secretKind)} to everyone who has this file.`,
    },
  },
  run({ workspace }) {
    if (!workspace.secrets.some(({ isHighConfidence }) => isHighConfidence)) return [];
    const regions = listSharedRegions(workspace);
    const indexes = new Map(regions.map((region, index) => [region, index]));
    // Of the regions that contain a secret, the one that is listed first has the most specific name.
    const matches = [...matchSecretsToSpans(regions, workspace.secrets), ...regions.flatMap(findArgumentSecrets)].sort(
      (a, b) => (indexes.get(a.item) as number) - (indexes.get(b.item) as number),
    );
    return uniqueBy(matches, ({ secret: { span } }) => `${span.offset + span.length} ${span.file.path}`).map(
      ({
        item: { name },
        secret: {
          kind,
          span,
          representations: [raw],
        },
      }) => ({
        messageId: 'credential',
        subject: `${name}: ${raw?.prefix}${raw?.value}`,
        severity: 'high',
        span,
        secretKind: kind,
        name,
      }),
    );
  },
};
