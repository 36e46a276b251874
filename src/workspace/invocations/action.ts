import data from '../../../rules/invocations.json' with { type: 'json' };
import { parseClaudeFlags } from '../../syntax/claude-flags.ts';
import type { Located, Span } from '../../syntax/span.ts';
import { buildActionArguments, joinSplitRules, splitActionArguments, splitToolEntries } from './action-args.ts';
import { createUnknownValue, getKnownValue, isPermissionFlag, selectKnownArguments } from './known-arguments.ts';
import type { Actors, ArgumentFault, Run, Token } from './types.ts';
import { hasUnknownPart, removeUnknownParts, unmaskText } from './values.ts';

type Word = Located<string>;

/** The expanded `with` of a step, by lowercase name. */
export type StepInputs = ReadonlyMap<string, Word & { keySpan: Span }>;

export interface ActionRun {
  run: Omit<Run, 'directory'>;
  /** Whom the action's own check lets through. The base action has none. */
  actors: Actors;
  /** Absent if the run has only the workflow's token. */
  token?: Token;
  /** On a pull request, the action restores `.claude` from the base branch. */
  restoresSettings: boolean;
}

const ACTION = /^anthropics\/claude-code-(base-action|action\/base-action|action)\/?@(.+)$/i;
const EVENT_DATA = /github\.(?:event|head_ref)|\.outputs\./;
export const SCRUB_VARIABLE = 'CLAUDE_CODE_SUBPROCESS_ENV_SCRUB';
const FIRST_PATCH_WITH_LITERAL_OPERATORS = 149;

/** Returns the tag or branch. That of a commit is in the comment after it, if anywhere. */
function findVersion(ref: string, { file, offset, length }: Span): string | undefined {
  if (!/^[\da-f]{7,40}$/.test(ref)) return ref;
  return /^["']?[ \t]*#.*?\b(v\d[\d.]*|beta)\b/.exec(file.text.slice(offset + length, offset + length + 200))?.[1];
}

const createWords = (values: readonly string[], span: Span): Word[] => values.map((value) => ({ value, span }));

const createFlag = (name: string, values: readonly Word[]): Word[] =>
  values[0] ? [{ value: name, span: values[0].span }, ...values] : [];

/** The action starts each of its servers that an allowed tool names. `github` brings `github_inline_comment`. */
function createServerArguments(toolText: string, span: Span): Word[] {
  const isNamed = (name: string) => new RegExp(`mcp__${name}(?:__|\\b)`).test(toolText);
  const names = data.servers.filter((name) => isNamed(name) || (name === 'github_inline_comment' && isNamed('github')));
  const mcpServers = Object.fromEntries(names.map((name) => [name, { command: `${name}-server` }]));
  return names.length > 0 ? createWords(['--mcp-config', JSON.stringify({ mcpServers })], span) : [];
}

/** An unknown value counts as true. */
const isEnabled = (input: Word | undefined): boolean => input?.value === 'true' || hasUnknownPart(input?.value ?? '');

function listCommitTools(inputs: StepInputs, gitTools: string[]): string[] {
  const usesApi = inputs.get('use_commit_signing')?.value === 'true' && !inputs.has('ssh_signing_key');
  return usesApi ? data.tools.signing : [...data.tools.tagGit, ...gitTools];
}

function buildBetaWords(inputs: StepInputs, span: Span, isBase: boolean): Word[] {
  const readList = (name: string) => {
    const input = inputs.get(name);
    return input ? joinSplitRules(splitToolEntries({ ...input, value: input.value.replace(/#.*/g, '') }, /[,\n]/)) : [];
  };
  const allowed = readList('allowed_tools');
  const isTagMode = (inputs.get('mode')?.value ?? 'tag') !== 'agent';
  const tagTools = isTagMode ? [...data.tools.betaTag, ...listCommitTools(inputs, data.tools.betaGit)] : [];
  const denied = data.tools.betaDenied.filter((tool) => !isTagMode || !allowed.some(({ value }) => value === tool));
  const addDefaults = (defaults: string[], own: Word[]) => [...createWords(isBase ? [] : defaults, span), ...own];
  const allRules = addDefaults([...data.tools.beta, ...tagTools], allowed);
  const mcpConfig = inputs.get('mcp_config');
  return [
    ...createFlag('--allowedTools', allRules),
    ...createFlag('--disallowedTools', addDefaults(denied, readList('disallowed_tools'))),
    ...(isBase ? [] : createServerArguments(allRules.map(({ value }) => value).join(), span)),
    ...createFlag('--mcp-config', mcpConfig ? [mcpConfig] : []),
  ];
}

/** Returns the words that v1 puts before `claude_args`. */
function buildPrefixWords(inputs: StepInputs, span: Span): Word[] {
  const isTagMode = isEnabled(inputs.get('track_progress')) || !inputs.has('prompt');
  const tools = isTagMode ? [...data.tools.tag, ...listCommitTools(inputs, [`Bash(${data.pushScript}:*)`])] : [];
  const ownText = inputs.get('claude_args')?.value.replace(/^[ \t]*#.*/gm, '');
  return [
    ...createServerArguments(`${tools} ${ownText}`, span),
    ...createWords(isTagMode ? ['--permission-mode', 'acceptEdits', '--allowedTools', tools.join()] : [], span),
  ];
}

function buildV1Words(prefix: Word[], input: Word | undefined, version: string | undefined) {
  const patch = /^v1\.0\.(\d+)$/.exec(version ?? '')?.[1];
  const options = { hasPrefix: prefix.length > 0, dropsOperators: Number(patch) < FIRST_PATCH_WITH_LITERAL_OPERATORS };
  const split = input && splitActionArguments(input, options);
  const { args, faults } = buildActionArguments([...prefix, ...(split?.words ?? [])]);
  // An expression can hold quotes and further flags, wherever it stands.
  const unknowns = (split?.words ?? (input ? [input] : [])).flatMap((word, index, words) => {
    if (split && !hasUnknownPart(word.value)) return [];
    const [flag] = parseClaudeFlags(words.slice(Math.max(0, index - 1), index + 1));
    const isOrdinary = flag?.values[0] === word && !flag.problem && !isPermissionFlag(flag.name);
    return createUnknownValue(word, isOrdinary && !EVENT_DATA.test(unmaskText(word.value)) ? 'setting' : 'value');
  });
  return { words: args, faults: [...(split?.faults ?? []), ...faults], unknowns };
}

function getAllowedActors(inputs: StepInputs): Actors {
  const users = inputs.has('github_token') ? inputs.get('allowed_non_write_users')?.value.trim() : undefined;
  const bots = inputs.get('allowed_bots')?.value.trim();
  // A list that names the event's own actor or author admits everyone.
  if (users === '*' || /\$\{\{\s*github\.(?:\w*actor|event\.[\w.]*login)\s*\}\}/.test(unmaskText(users ?? '')))
    return 'anyone';
  if (bots === '*') return 'bots';
  if (hasUnknownPart(`${users}${bots}`)) return 'unknown';
  return users || bots ? 'listed' : 'writers';
}

function getActionToken(inputs: StepInputs, span: Span): Token | undefined {
  const [token, additional] = [inputs.get('github_token'), inputs.get('additional_permissions')];
  if (token)
    return /^\$\{\{\s*(?:secrets\.github_token|github\.token)\s*\}\}$/i.test(unmaskText(token.value).trim())
      ? undefined
      : { kind: 'custom', span: token.span };
  const added = [...(additional?.value ?? '').matchAll(/^\s*([\w-]+): *(read|write)/gm)].map((match) => match.slice(1));
  const permissions = { ...data.appPermissions, ...Object.fromEntries(added) };
  return { kind: 'app', permissions, span: additional?.span ?? span };
}

/** Returns the run of a step, or undefined if `uses` names another action. `env` holds the step's variables. */
export function readActionStep(
  uses: Word,
  allInputs: StepInputs,
  env: Record<string, string>,
  events: readonly string[],
): ActionRun | undefined {
  const [, name, ref = ''] = ACTION.exec(uses.value) ?? [];
  if (!name) return undefined;
  const { span } = uses;
  const isBase = /base/i.test(name);
  const kind = isBase ? 'base-action' : 'action';
  const [v1Names, betaNames] = [data.inputs[kind].split(' '), data.inputs[`${kind}-beta`].split(' ')];
  const version = findVersion(ref, span);
  const hasOnlyBetaInputs = [...allInputs.keys()].every((key) => betaNames.includes(key));
  const isBeta = version
    ? /^(?:beta|v0\b)/.test(version)
    : hasOnlyBetaInputs && [...allInputs.keys()].some((key) => !v1Names.includes(key));
  const isDeclared = (key: string) => (isBeta ? betaNames : v1Names).includes(key);
  const setInputs = [...allInputs].filter(([, { value }]) => value.trim() !== '');
  const inputs = new Map(setInputs.filter(([key]) => isDeclared(key)));

  const { words, faults, unknowns } = isBeta
    ? { words: buildBetaWords(inputs, span, isBase), faults: [], unknowns: undefined }
    : buildV1Words(isBase ? [] : buildPrefixWords(inputs, span), inputs.get('claude_args'), version);
  const known = selectKnownArguments(words);
  const selectInputs = (names: string[]) => names.flatMap((key) => inputs.get(key) ?? []);
  const unknownInputs = selectInputs([
    ...['settings', 'track_progress', 'use_commit_signing', 'mode'],
    ...['allowed_non_write_users', 'allowed_bots'],
  ]).filter(({ value }) => hasUnknownPart(value));
  const users = inputs.get('allowed_non_write_users');
  const inputFaults = setInputs.flatMap(([key, input]): ArgumentFault[] => {
    const code = !isDeclared(key) ? 'ignored-input' : input === users && !inputs.has('github_token') && 'needs-token';
    return code ? [{ code, value: key, span: input.keySpan }] : [];
  });
  const [settings, prompt] = [inputs.get('settings'), inputs.get('prompt')];
  // An empty prompt selects tag mode.
  const isModeUnknown =
    !isBase &&
    prompt &&
    !removeUnknownParts(prompt.value).trim() &&
    events.some((event) => /^issue|_review/.test(event));
  return {
    run: {
      kind,
      span,
      args: known.args,
      inputs,
      userSettings: settings && getKnownValue({ ...settings, value: settings.value.trim() }),
      env: users ? { [SCRUB_VARIABLE]: '1', ...env } : env,
      prompt: selectInputs(['prompt', 'direct_prompt', 'override_prompt', 'custom_instructions'])
        .map(({ value }) => unmaskText(value))
        .join('\n'),
      faults: [...faults, ...inputFaults],
      unknowns: [
        ...(unknowns ?? known.unknowns),
        ...unknownInputs.map((word) =>
          createUnknownValue(
            word,
            word === settings && /^\s*\{(?!.*"permissions")/s.test(word.value) ? 'setting' : 'value',
          ),
        ),
        ...(isModeUnknown ? [createUnknownValue(prompt, 'prompt')] : []),
        ...[...inputs]
          .filter(([key]) => data.unexaminedInputs.includes(key))
          .map(([key, input]) => createUnknownValue({ ...input, value: `${key}: ${input.value.trim()}` }, 'input')),
      ],
    },
    actors: isBase ? 'anyone' : getAllowedActors(inputs),
    token: isBase ? undefined : getActionToken(inputs, span),
    restoresSettings: !isBase && !isBeta,
  };
}
