import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { toAbsolutePath } from '../engine/environment.ts';
import { findClosestName } from '../util/edit-distance.ts';
import { AuditError } from '../util/error.ts';
import { createOption, type FlagName, type Flags } from './flags.ts';
import type { Io } from './io.ts';
import { printMessage } from './output.ts';

interface CommandDeclaration {
  /** The positional arguments, in usage syntax. */
  argumentSyntax?: string;
  description: string;
  flags: FlagName[];
  /** The command ends too soon to gain from `applyV8Flags`. */
  isShortRunning?: true;
  load(): Promise<(args: string[], flags: Flags, io: Io) => number | Promise<number>>;
}

const INPUT_FLAGS: FlagName[] = ['untrusted', 'sources', 'config', 'extends', 'claudeArgs', 'invocation'];
const OUTPUT_FLAGS: FlagName[] = ['format', 'output'];

const AUDIT_COMMAND: CommandDeclaration = {
  argumentSyntax: '[dir...]',
  description: manifest.description,
  flags: [
    ...OUTPUT_FLAGS,
    'verbose',
    'filter',
    'sort',
    'agent',
    'mode',
    'failOn',
    'baseline',
    'updateBaseline',
    ...INPUT_FLAGS,
  ],
  load: async () => (await import('./commands/audit.ts')).runAuditCommand,
};

const COMMANDS: Record<string, CommandDeclaration> = {
  explain: {
    argumentSyntax: '[call-or-dir...]',
    description: "the verdict for one call, and why: 'git push -f', 'Read(.env)'",
    flags: ['agent', 'mode', 'expect', 'calls', 'hazard', 'skill', ...OUTPUT_FLAGS, ...INPUT_FLAGS],
    isShortRunning: true,
    load: async () => (await import('./commands/explain.ts')).runExplainCommand,
  },
  suggest: {
    argumentSyntax: '[dir...]',
    description: 'the missing deny and ask rules, as a snippet to paste',
    flags: ['write', 'suggestScope', 'sandbox', ...INPUT_FLAGS],
    load: async () => (await import('./commands/suggest.ts')).runSuggestCommand,
  },
  fix: {
    argumentSyntax: '[dir...]',
    description: 'the fixes that have one right answer, as a diff',
    flags: ['write', 'scope', ...OUTPUT_FLAGS, ...INPUT_FLAGS],
    load: async () => (await import('./commands/fix.ts')).runFixCommand,
  },
  diff: {
    argumentSyntax: '<ref>',
    description: 'what changed in meaning since a git revision',
    flags: ['agent', 'mode', 'diffFailOn', 'accept', 'baseline', ...OUTPUT_FLAGS, ...INPUT_FLAGS],
    load: async () => (await import('./commands/diff.ts')).runDiffCommand,
  },
  plugin: {
    argumentSyntax: '[dir]',
    description: 'what installing a plugin, or each one in a marketplace, would add',
    flags: [...OUTPUT_FLAGS, 'verbose', 'failOn', 'config', 'extends'],
    load: async () => (await import('./commands/plugin.ts')).runPluginCommand,
  },
  usage: {
    description: "what prompts in this project's transcripts, and the safe allow rules that end it",
    flags: ['transcripts', 'since', 'usageMode', 'write', 'prune', 'scope', 'verbose', ...OUTPUT_FLAGS, ...INPUT_FLAGS],
    load: async () => (await import('./commands/usage.ts')).runUsageCommand,
  },
  init: {
    description: 'write a starting .perm-audit.json',
    flags: INPUT_FLAGS,
    load: async () => (await import('./commands/init.ts')).runInitCommand,
  },
  checks: {
    argumentSyntax: '[id]',
    description: 'list the checks and hazards, or explain one',
    flags: [...OUTPUT_FLAGS, 'config', 'extends'],
    isShortRunning: true,
    load: async () => (await import('./commands/checks.ts')).runChecksCommand,
  },
};

const HELP_FOOTER = '\nExit status: 0 passed, 1 the gate or an expectation failed, 2 it could not run.';

function rejectMistypedCommand([first]: string[], { host }: Io): void {
  const intended = first && findClosestName(first, Object.keys(COMMANDS));
  if (intended && !host.stat(toAbsolutePath(host, first))) {
    throw new AuditError(`the directory ${first} does not exist. Did you mean the command ${intended}?`);
  }
}

async function dispatchCommand(argv: string[], io: Io): Promise<number> {
  let status = 0;
  const registerCommand = (
    command: Command,
    { argumentSyntax, description, flags, isShortRunning, load }: CommandDeclaration,
  ) => {
    if (argumentSyntax) command.argument(argumentSyntax);
    for (const flag of [...flags, 'home', 'managed'] as const) command.addOption(createOption(flag));
    command.description(description).action(async () => {
      if (!isShortRunning) io.applyV8Flags?.();
      status = await (await load())(command.args, command.optsWithGlobals(), io);
    });
  };
  const program = new Command(manifest.name)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: io.writeStdout, writeErr: io.writeStderr, outputError: () => {} })
    .addHelpText('after', HELP_FOOTER);
  registerCommand(program, AUDIT_COMMAND);
  // Declaring every command takes milliseconds, and only the help lists those that `argv` does not name.
  const showsHelp = argv.some((argument) => /^(?:--help$|-\w*h)/.test(argument));
  for (const [name, declaration] of Object.entries(COMMANDS)) {
    if (showsHelp || argv.includes(name)) registerCommand(program.command(name), declaration);
  }
  program.hook('preAction', (_, command) => {
    if (command === program) rejectMistypedCommand(program.args, io);
  });
  await program.parseAsync(argv, { from: 'user' });
  return status;
}

function getErrorMessage(error: unknown): string {
  if (error instanceof CommanderError) return error.message.replace(/^error: /, '').replaceAll('\n', ' ');
  return error instanceof AuditError ? error.message : `unexpected error: ${error}`;
}

/** Runs the command line `argv`, and returns its exit status. */
export async function runProgram(argv: string[], io: Io): Promise<number> {
  try {
    return await dispatchCommand(argv, io);
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const { redactMessage } = await import('../report/redaction.ts');
    printMessage(io, `perm-audit: ${redactMessage(io.host, getErrorMessage(error))}`);
    return 2;
  }
}
