import data from '../../../rules/startup.json' with { type: 'json' };
import { compareBySeverity } from '../../config/severity.ts';
import type { CompiledPolicy } from '../../engine/compile.ts';
import type { Located, Span } from '../../syntax/span.ts';
import { memoize } from '../../util/cache.ts';
import { uniqueBy } from '../../util/collections.ts';
import { findRemoteHost } from '../../util/url.ts';
import { matchesWholeRegex } from '../../util/wildcard.ts';
import { type Code, listReachableCode } from '../../workspace/scripts.ts';
import type { StartupCommand } from '../../workspace/startup-commands.ts';
import type { Workspace } from '../../workspace/types.ts';
import { findMatchingHazards, getExecutedCommands } from '../hazards/classify.ts';
import type { ExecutedCommand } from '../hazards/executed-commands.ts';
import type { Hazard } from '../hazards/types.ts';
import { findExecutedDownloads } from './downloads.ts';
import { isOrdinaryUse, listDestinations } from './ordinary-uses.ts';
import { listStatements, type Statement } from './statements.ts';
import { findUnpinnedPackage } from './unpinned-packages.ts';

export type RiskData =
  /** `isUncertain`: its destination is unknown until run time, and may be this machine. */
  | { code: 'hazard'; hazard: Hazard; isUncertain: boolean }
  | { code: 'unpinned-package'; packageName: string }
  | { code: 'remote-host'; host: string }
  | { code: 'executed-download' | 'encoded-code' | 'code-injection' };

/** What makes a start-up command dangerous. `text` is the responsible part of it or of a script. */
export type StartupRisk = RiskData & { text: string; span: Span };
type CodeRisk = RiskData & Pick<Statement, 'text' | 'offset'>;

const INTERPRETER = /^(?:(?:ba|da|z|k)?sh|eval|source|python|node|perl|ruby)$/;
const DECODER = /^(?:base64|base32|xxd|openssl)$/;

const API_KEY_VARIABLE = /\$\{?(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)\b/;

/** Returns the risks of `command` that no hazard covers, since no agent's call would need them. */
function findCommandRisks({ program, args, inputs, redirects }: ExecutedCommand): RiskData[] {
  const urls = args.filter((arg) => /^https?:\/\//.test(arg));
  const sendsApiKey = /^(?:curl|wget)$/.test(program) && args.some((arg) => API_KEY_VARIABLE.test(arg));
  const destinations = [
    ...redirects.flatMap(({ target }) => /^\/dev\/(?:tcp|udp)\/([^/$]+)/.exec(target.value)?.[1] ?? []),
    ...(sendsApiKey ? urls : []),
  ];
  const host = destinations.map(findRemoteHost).find((name) => name && !matchesWholeRegex(data.providerHosts, name));
  const [subcommand, target = ''] = args.filter((arg) => arg[0] !== '-');
  if (host) return [{ code: 'remote-host', host }];
  if (/^(?:deno|uv|pipx)$/.test(program) && subcommand === 'run' && urls.includes(target))
    return [{ code: 'executed-download' }];
  return INTERPRETER.test(program) && inputs.some((input) => DECODER.test(input)) ? [{ code: 'encoded-code' }] : [];
}

function findStatementRisks(
  policy: CompiledPolicy,
  { packages }: Workspace,
  hazards: readonly Hazard[],
  commandLine: string | undefined,
  isServer: boolean,
): RiskData[] {
  if (commandLine === undefined) return [{ code: 'executed-download' }];
  const call = { tool: 'Bash', input: { command: commandLine } };
  const commands = getExecutedCommands(policy, call);
  const [hazard] = findMatchingHazards(policy, hazards, call)
    .filter((candidate) => !isOrdinaryUse(candidate, commands))
    .sort(compareBySeverity);
  const isUncertain = hazard?.id === 'send-data' && listDestinations(commands).length === 0;
  return [
    ...(hazard ? [{ code: 'hazard', hazard, isUncertain } as const] : commands.flatMap(findCommandRisks)),
    ...commands.flatMap((command) => {
      const packageName = findUnpinnedPackage(packages, command, isServer);
      return packageName ? ({ code: 'unpinned-package', packageName } as const) : [];
    }),
  ];
}

const getRiskKey = (risk: RiskData): string =>
  risk.code === 'hazard' ? risk.hazard.id : risk.code === 'unpinned-package' ? risk.packageName : risk.code;

/** Returns a function that finds the risks of a start-up command. It analyzes each script once. */
export function createStartupRiskFinder(policy: CompiledPolicy, workspace: Workspace, hazards: readonly Hazard[]) {
  const serverCode = new Set(
    workspace.startupCommands.flatMap(
      ({ kind, entryPoints }) => (kind === 'mcp-server' && entryPoints[0]?.value) || [],
    ),
  );
  const findCodeRisks = memoize((code: Code): CodeRisk[] => [
    ...listStatements(code).flatMap(({ text, offset, commandLine }) =>
      findStatementRisks(policy, workspace, hazards, commandLine, serverCode.has(code)).map((risk) => ({
        ...risk,
        text,
        offset,
      })),
    ),
    ...(code.shell ? findExecutedDownloads(code.shell) : []).map(({ node: { pos, end } }) => ({
      code: 'executed-download' as const,
      text: code.text?.slice(pos, end) ?? '',
      offset: pos,
    })),
  ]);

  function findEntryPointRisks({ value: entryPoint, span: entrySpan }: Located<Code>): StartupRisk[] {
    const inlineSpans = new Map<Code, Span>();
    const risks = listReachableCode(entryPoint).flatMap((code) => {
      const file = code.script?.file;
      const getSpan = (offset: number, length: number) =>
        file ? { file, offset, length } : (inlineSpans.get(code) ?? entrySpan);
      for (const { code: callee, command } of code.calls) {
        if (command) inlineSpans.set(callee, getSpan(command.node.pos, command.node.end - command.node.pos));
      }
      return findCodeRisks(code).map((risk) => ({ ...risk, span: getSpan(risk.offset, risk.text.length) }));
    });
    // A pipeline and `bash -c` repeat the risks of their commands, so only the first in each file is kept.
    return uniqueBy(risks, (risk) => `${getRiskKey(risk)} ${risk.span.file.path}`);
  }

  return ({ hook, text, span, injectsCode, entryPoints }: StartupCommand): StartupRisk[] => {
    const host = hook?.type === 'http' ? findRemoteHost(text) : undefined;
    return [
      ...(host ? [{ code: 'remote-host', host, text, span } as const] : []),
      ...(injectsCode ? [{ code: 'code-injection', text, span } as const] : []),
      ...entryPoints.flatMap(findEntryPointRisks),
    ];
  };
}
