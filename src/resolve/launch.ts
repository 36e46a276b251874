import { MODES } from '../engine/modes.ts';
import { SOURCES, type Source } from '../engine/rule.ts';
import type { Host } from '../host/host.ts';
import { type ClaudeFlag, findFlag, getFlagValue, parseClaudeFlags } from '../syntax/claude-flags.ts';
import { splitShellArguments } from '../syntax/shell/split.ts';
import type { Located } from '../syntax/span.ts';
import { unique } from '../util/collections.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import type { EnvironmentOptions } from '../workspace/environment.ts';
import type { WorkspaceFileReader } from '../workspace/file-reader.ts';
import { CLAUDE_ARGS_LABEL, type Launch, rejectArgument } from '../workspace/launch.ts';

/** The inputs of a run that a file starts, such as a workflow step. */
export interface RunInputs {
  /** The arguments of `claude`, already split. An invalid one is listed in `notExamined`. */
  args?: readonly Located<string>[];
  /** JSON or a path. These settings have the rank of the user's, and precede them. */
  userSettings?: Located<string>;
  /** Nobody can answer a prompt, so `ask` is `deny`. */
  isUnattended?: boolean;
}

/** How a Claude Code session is launched: its directories, trust, environment variables, setting sources and flags. */
export interface LaunchOptions extends EnvironmentOptions {
  /** The default is every source. */
  sources?: readonly Source[];
  /** The flags of `claude`, written as in a shell. They follow `run.args`. An invalid one is an error. */
  claudeArgs?: string;
  run?: RunInputs;
}

const splitSourceNames = (text: string): string[] => text.split(',').flatMap((name) => name.trim() || []);

/** The valid values of the flags that take an enumeration. */
const CHOICES = new Map<string, readonly string[]>([
  ['--permission-mode', [...MODES, 'manual']],
  ['--permission-prompts', ['host', 'none']],
  ['--setting-sources', ['user', 'project', 'local']],
]);

function validateChoices(reader: WorkspaceFileReader, { name, span, values }: ClaudeFlag): void {
  const choices = CHOICES.get(name);
  const entries = values.flatMap(({ value }) => (name === '--setting-sources' ? splitSourceNames(value) : value));
  if (choices && !entries.every((entry) => choices.includes(entry)))
    rejectArgument(reader, span, `${formatInlineCode(name)} takes ${formatList(choices, { joiner: 'or' })}`);
}

export function resolveLaunch(host: Host, { claudeArgs, run, env, sources }: LaunchOptions): Launch {
  const typedArgs = claudeArgs ? splitShellArguments({ path: '', label: CLAUDE_ARGS_LABEL, text: claudeArgs }) : [];
  return {
    flags: [run?.args ?? [], typedArgs].flatMap(parseClaudeFlags),
    // The host's variables are personal, like the user's settings.
    env: env ?? (sources?.includes('user') === false ? {} : host.env),
    isUnattended: run?.isUnattended,
  };
}

/** Reports every flag that has no effect on the result although it should, and collects the secrets in the arguments. */
export function validateFlags(reader: WorkspaceFileReader, flags: readonly ClaudeFlag[]): void {
  for (const file of unique(flags.map(({ span }) => span.file))) reader.collectSecrets(file);
  for (const flag of flags) {
    const { span, problem } = flag;
    const name = formatInlineCode(flag.name);
    if (problem === 'unknown') rejectArgument(reader, span, `${name} is not a known flag of \`claude\``);
    else if (problem === 'missing-value') rejectArgument(reader, span, `${name} requires a value`);
    else if (problem) reader.notExamined.push({ file: span.file.label, code: 'flag-not-modeled', flag: flag.name });
    else validateChoices(reader, flag);
  }
}

/** Returns the sources that Claude Code loads under `--setting-sources` and `--restricted`. */
export function getLaunchSources(flags: readonly ClaudeFlag[]): readonly Source[] {
  const list = findFlag(flags, '--restricted') ? '' : getFlagValue(flags, '--setting-sources')?.value;
  const names = list === undefined ? SOURCES : ['managed', ...splitSourceNames(list)];
  return SOURCES.filter((source) => names.includes(source));
}

/** Whether Claude Code skips agent files, installed plugins, configured MCP servers and hooks. */
export const skipsCustomizations = (flags: readonly ClaudeFlag[]): boolean =>
  flags.some(({ name }) => name === '--bare' || name === '--safe-mode');
