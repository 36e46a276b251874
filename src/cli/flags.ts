import { InvalidArgumentError, Option } from 'commander';
import { type GenericSchema, safeParse } from 'valibot';
import { createEnumSchema, SCHEMAS } from '../api/options.ts';
import type { Threshold } from '../config/severity.ts';
import { MODES, type Mode } from '../engine/modes.ts';
import { SOURCES, type Source } from '../engine/rule.ts';
import { VERDICTS, type Verdict } from '../engine/verdict.ts';
import type { Io } from './io.ts';

export const FORMATS = ['terminal', 'markdown', 'html', 'json', 'sarif', 'github'] as const;
export type Format = (typeof FORMATS)[number];

export interface Flags {
  home?: string;
  managed?: string;
  untrusted?: boolean;
  sources?: Source[];
  config?: string;
  extends?: string[];
  claudeArgs?: string;
  invocation?: string;
  agent?: string;
  mode?: Mode;
  format?: Format;
  output?: string[];
  verbose?: boolean;
  filter?: string[];
  sort?: string[];
  failOn?: Threshold;
  baseline?: string;
  updateBaseline?: boolean;
  accept?: string[];
  calls?: string;
  hazard?: string;
  expect?: Verdict[];
  skill?: string;
  write?: boolean;
  scope?: Exclude<Source, 'managed'>;
  sandbox?: boolean;
  transcripts?: string;
  since?: string;
  prune?: boolean;
}

export type SuggestFlags = Omit<Flags, 'scope'> & { scope?: Source };

/** The key of a flag's declaration. A flag whose values or default differ in one command has a second one. */
export type FlagName = keyof Flags | 'diffFailOn' | 'suggestScope' | 'usageMode';

/** Returns a parser that validates a flag's text with the schema that the library uses for the same option. */
const createParser =
  (schema: GenericSchema, { isList = false } = {}) =>
  (text: string): unknown => {
    const { success, output, issues } = safeParse(
      schema,
      isList ? text.split(',').map((item) => item.trim()) : text.trim(),
    );
    if (success) return output;
    throw new InvalidArgumentError(`It must be ${issues[0].message}.`);
  };

const appendValue = (value: string, previous: string[] = []) => [...previous, value];

type FlagDeclaration = [syntax: string, help: string, parse?: (text: string, previous: never) => unknown];

const FLAGS: Record<FlagName, FlagDeclaration> = {
  home: ['--home <dir>', 'use this as the home directory'],
  managed: ['--managed <dir>', 'use this as the managed-settings directory'],
  untrusted: ['--untrusted', 'the directory has not been trusted'],
  sources: [
    '--sources <list>',
    `of ${SOURCES}; "project" is what a teammate or CI gets`,
    createParser(SCHEMAS.sources, { isList: true }),
  ],
  config: ['--config <file>', "use this config instead of the directory's .perm-audit.json"],
  extends: ['--extends <file>', "a config that the directory's own can only tighten; repeatable", appendValue],
  claudeArgs: ['--claude-args <text>', 'as if claude were started with these flags, written as in a shell'],
  invocation: ['--invocation <id>', 'for one run of Claude Code that the repository starts, such as FILE#JOB'],
  agent: ['--agent <name>', 'only this agent; "main" is the main conversation'],
  mode: ['--mode <mode>', `only this mode: ${MODES.join(', ')}`, createParser(SCHEMAS.mode)],
  format: [
    '--format <format>',
    'terminal (the default), markdown or json; html for the audit and usage; sarif or github for the audit',
    createParser(createEnumSchema(FORMATS)),
  ],
  output: ['-o, --output <file>', 'write the report there, in the format of its extension; repeatable', appendValue],
  verbose: ['-v, --verbose', 'show every item, rule and file'],
  filter: [
    '--filter <criterion>',
    'list only the projects with hazard[=ID], check[=ID] or invocation[=ID]; repeatable',
    appendValue,
  ],
  sort: [
    '--sort <criterion>',
    'order the projects by a criterion of --filter, the worst first; repeatable',
    appendValue,
  ],
  failOn: ['--fail-on <level>', 'high (the default), medium, low or never', createParser(SCHEMAS.failOn)],
  diffFailOn: ['--fail-on <level>', 'high, medium (the default), low or never', createParser(SCHEMAS.failOn)],
  baseline: ['--baseline <file>', 'items recorded there do not fail the gate'],
  updateBaseline: ['--update-baseline', "record today's items in the baseline"],
  accept: ['--accept <digest>', 'pass if the failing changes have this digest; repeatable', appendValue],
  hazard: ['--hazard <id>', 'instead of a call: who can do this, in which mode, and by which call'],
  calls: ['--calls <file>', 'JSON lines of {tool, input}; - is standard input'],
  expect: [
    '--expect <verdicts>',
    `fail unless the verdict is among these: ${VERDICTS}`,
    createParser(SCHEMAS.expect, { isList: true }),
  ],
  skill: ['--skill <name>', 'while this skill or command is active'],
  write: ['--write', 'change the files, instead of showing the change'],
  scope: ['--scope <scope>', 'which settings: project, local or user', createParser(SCHEMAS.scope)],
  suggestScope: [
    '--scope <scope>',
    'which settings: project, local, user or managed',
    createParser(SCHEMAS.suggestScope),
  ],
  sandbox: ['--sandbox', 'also the sandbox settings that close the routes that no rule can'],
  transcripts: ['--transcripts <dir>', "read every transcript in this directory, instead of the project's"],
  since: ['--since <period>', 'only calls since then: 12h, 30d, 4w or 2026-01-31'],
  prune: ['--prune', 'also remove the allow rules that no call used'],
  usageMode: ['--mode <mode>', `replay every call in this mode: ${MODES.join(', ')}`, createParser(SCHEMAS.mode)],
};

export function createOption(flag: FlagName): Option {
  const [syntax, help, parse] = FLAGS[flag];
  const option = new Option(syntax, help);
  return parse ? option.argParser(parse as (text: string, previous: unknown) => unknown) : option;
}

/** Converts the flags that select an operation's input to library options. */
export function toApiOptions(flags: Omit<Flags, 'scope'>, { host }: Io) {
  const { home, managed, untrusted, sources, config, claudeArgs, invocation } = flags;
  return { host, home, managed, untrusted, sources, config, extends: flags.extends, claudeArgs, invocation };
}
