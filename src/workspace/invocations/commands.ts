import { posix } from 'node:path';
import data from '../../../rules/invocations.json' with { type: 'json' };
import { parseClaudeFlags } from '../../syntax/claude-flags.ts';
import { getProperty, getStrings } from '../../syntax/document.ts';
import { expandWord, parseShellSource, type SourceCommand } from '../../syntax/shell/script-commands.ts';
import type { Located } from '../../syntax/span.ts';
import { getPathWithin } from '../../util/paths.ts';
import { findScriptNames } from '../package-scripts.ts';
import { stripWrappers } from '../script-launch.ts';
import { countOpenParentheses } from './action-args.ts';
import type { InvocationFiles } from './files.ts';
import { createUnknownValue, selectKnownArguments } from './known-arguments.ts';
import type { ArgumentFault, Run } from './types.ts';
import { createLocator, hasUnknownPart, maskText, unmaskText } from './values.ts';

type Word = Located<string>;

export interface ShellContext {
  files: InvocationFiles;
  directory: string;
  env: Record<string, string>;
  /** A key for each script that encloses this one, with its directory and variables. */
  callers?: readonly string[];
}

const CLAUDE = /^(?:(?:.*\/)?claude(?:\.exe|\.cmd)?|@anthropic-ai\/claude-code(?:@.*)?)$/;
const LAUNCHER = /^(?:npx|bunx|pnpx|npm|pnpm|yarn|bun|docker|podman|sudo|runuser|xargs|exec|script|op|doppler)$/;
const NOT_LAUNCHING = /^(?:install|i|add|remove|uninstall|update|view|info|ls|list|build|pull|push|chown|-u|--name)$/;
const SHELL = /^(?:.*\/)?(?:(?:ba|z|da)?sh|su|source|\.)$/;
const UNQUOTED_RULE = /--(?:dis)?allowed-?tools[ =](?:[^\n'"(]{0,500}[ ,])?(\w+\([^\n)]{0,500}\))/i;
const DISCARDED_FLAGS = /^[ \t]*(?:\\\n[ \t]*)?#(?:.*?|.*\n[ \t]*)(?<!\S)(--[a-z].*)/i;

/** Returns the index of the word that names Claude Code, or -1. */
function findProgramIndex(words: readonly string[]): number {
  if (!words.some((word) => CLAUDE.test(word))) return -1;
  const inner = stripWrappers(words);
  const index = inner.findIndex((word) => CLAUDE.test(word));
  const isLaunched = LAUNCHER.test(inner[0] ?? '') && !inner.slice(0, index).some((word) => NOT_LAUNCHING.test(word));
  // `npm run claude` names a package script.
  const isScriptName = /^(?:npm|pnpm|yarn|bun)$/.test(inner[0] ?? '') && inner[index - 1] === 'run';
  return index === 0 || (index > 0 && isLaunched && !isScriptName) ? words.length - inner.length + index : -1;
}

function findShellFaults(script: Word, { node }: SourceCommand, words: readonly Word[]): ArgumentFault[] {
  const following = script.value.slice(node.pos, node.end + 2000);
  const unquotedRule = script.value[node.end] === '(' ? UNQUOTED_RULE.exec(following)?.[1] : undefined;
  const discarded = DISCARDED_FLAGS.exec(following.slice(node.end - node.pos))?.[1]?.match(/(?<!\S)--[a-z][\w-]*/gi);
  const { span } = words.at(-1) as Word;
  const splitRules = parseClaudeFlags(words)
    .flatMap(({ name, values }) => (name.endsWith('llowedTools') ? values.slice(0, -1) : []))
    .filter(({ value }) => countOpenParentheses(value) > 0);
  return [
    ...[...splitRules, ...(unquotedRule ? [{ value: unquotedRule, span }] : [])].map((word) => ({
      code: 'split-rule' as const,
      ...word,
    })),
    ...(discarded ? [{ code: 'comment' as const, value: discarded.join(' '), span }] : []),
  ];
}

/** `words` starts with the program. Returns undefined for a command that starts no session, such as `claude mcp add`. */
function createRun(words: readonly Word[], { files, directory, env }: ShellContext): Run | undefined {
  const [program, ...operands] = words as [Word, ...Word[]];
  const flags = parseClaudeFlags(operands);
  const isQuery = flags.some(({ name }) => name === '--version' || name === '--help');
  if (isQuery || data.subcommands.split(' ').includes(operands[0]?.value ?? '')) return undefined;
  const { args, unknowns } = selectKnownArguments(operands);
  const flagValues = new Set(flags.flatMap(({ values }) => values));
  const prompts = operands.filter((word) => !flagValues.has(word) && !word.value.startsWith('-'));
  // Only the first operand can be the prompt, and an unquoted one or an array can expand to flags.
  const canHoldFlags = ({ value }: Word, index: number) =>
    hasUnknownPart(value) && (index > 0 || /^\$|^"\$(?:@|\{\w+\[@)/.test(unmaskText(value)));
  const isDirectoryKnown = files.isProjectDirectory(directory);
  return {
    kind: 'command',
    span: program.span,
    args,
    env,
    directory: isDirectoryKnown ? directory : files.root,
    prompt: prompts.map(({ value }) => unmaskText(value)).join('\n'),
    faults: [],
    unknowns: [
      ...unknowns,
      ...prompts.filter(canHoldFlags).map((word) => createUnknownValue(word)),
      ...(isDirectoryKnown ? [] : [createUnknownValue(program, 'directory')]),
    ],
  };
}

/** Returns the text of the inline script, script file or package scripts that `command` runs. */
function listNestedScripts(command: SourceCommand, words: readonly Word[], { files, directory }: ShellContext) {
  const { directory: packageDirectory, names = [] } = findScriptNames(command) ?? {};
  if (packageDirectory !== undefined) {
    const scripts = getProperty(files.readJson(`${packageDirectory}/package.json`), 'scripts');
    const end = words.findIndex(({ value }) => value === '--');
    const forwarded = end < 0 ? [] : command.node.args.slice(end).map(({ text }) => text);
    return names
      .flatMap((name) => getStrings(getProperty(scripts, name)))
      .map(({ value, span }) => ({ value: [value, ...forwarded].join(' '), span, directory: packageDirectory }));
  }
  const shellIndex = words.findIndex(({ value }) => SHELL.test(value));
  const inlineIndex = shellIndex < 0 ? -1 : words.findIndex(({ value }) => /^-[a-z]*c$/.test(value));
  const inline = inlineIndex > shellIndex && words[inlineIndex + 1];
  if (inline) return [{ ...inline, value: unmaskText(inline.value), directory }];
  const name = words.slice(shellIndex === 0 ? 1 : 0).find(({ value }) => value[0] !== '-')?.value ?? '';
  const path = posix.resolve(directory, name);
  const isScript = /\.(?:ba)?sh$/.test(name) && getPathWithin(files.root, path) !== undefined;
  const file = isScript ? files.readText(path) : undefined;
  const span = file && { file, offset: 0, length: file.text.length };
  return span && /claude/.test(span.file.text) ? [{ value: span.file.text, span, directory }] : [];
}

/** Finds each run of `claude` in a shell script, and in the scripts of the repository that it runs. */
export function findCommandRuns(rawScript: Word, context: ShellContext): Run[] {
  const { files, env, callers = [] } = context;
  const key = `${context.directory}\0${JSON.stringify(env)}\0${rawScript.value}`;
  if (callers.includes(key) || !files.checkDepth(rawScript, callers.length) || !files.consumeBudget(rawScript))
    return [];
  const script = { ...rawScript, value: rawScript.value.replaceAll('\r\n', '\n') };
  const variables = new Map([...Object.entries(env), ['PWD', context.directory]]);
  const locateWord = createLocator(script.span);
  const { commands, isTruncated } = parseShellSource(script.value, variables);
  if (isTruncated) files.checkDepth(rawScript, Number.POSITIVE_INFINITY);
  return commands.flatMap((command) => {
    const nodes = command.node.name ? [command.node.name, ...command.node.args] : [];
    const words = nodes.flatMap((node, index): Word[] => {
      const value = command.words[index];
      const span = locateWord(node.text);
      if (node.type !== 'Word') return [{ value: node.text, span }];
      // The shell splits the value of an unquoted variable at whitespace.
      if (value !== undefined && /^\$\{?\w+\}?$/.test(node.text))
        return (value.match(/\S+/g) ?? []).map((part) => ({ value: part, span }));
      const isWhollyUnknown = /^"?\$[({]?[^\s"]*"?$/.test(node.text);
      const partial = isWhollyUnknown ? undefined : expandWord(node, variables, maskText('$…'));
      return [{ value: value ?? partial ?? maskText(node.text), span }];
    });
    const assignments = command.node.prefix.flatMap((child) =>
      child.type === 'Assignment' && child.value.type === 'Word' ? [[child.name, child.value.value]] : [],
    );
    const inner = {
      files,
      directory: command.cwd === undefined ? '' : posix.resolve(command.cwd),
      env: assignments.length > 0 ? { ...env, ...Object.fromEntries(assignments) } : env,
      callers: [...callers, key],
    };
    const index = findProgramIndex(words.map(({ value }) => value));
    const nested =
      index === 0 ? [] : listNestedScripts(command, words, { ...inner, directory: inner.directory || files.root });
    if (index < 0 || nested.length > 0)
      return nested.flatMap(({ directory, ...text }) => findCommandRuns(text, { ...inner, directory }));
    const run = createRun(words.slice(index), inner);
    return run ? { ...run, faults: findShellFaults(script, command, words.slice(index)) } : [];
  });
}
