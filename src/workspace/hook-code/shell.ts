import { posix } from 'node:path';
import type * as Bash from 'unbash';
import data from '../../../rules/hook-code.json' with { type: 'json' };
import type { ProjectEnvironment } from '../../engine/environment.ts';
import { type ShellVariables, visitNodes } from '../../syntax/shell/script-commands.ts';
import { uniqueBy } from '../../util/collections.ts';
import type { Code, CodeCall } from '../scripts.ts';
import {
  evaluateTest,
  evaluateUtility,
  evaluateWord,
  hasEmptyInput,
  isPositiveGrep,
  matchesPattern,
} from './conditions.ts';
import { findLaunchFailure } from './launch.ts';
import {
  announcesRefusal,
  type CodeFault,
  concatenateOutputs,
  createScriptSpan,
  isRefusal,
  type Outcome,
  UNKNOWN_OUTCOMES,
} from './outcome.ts';
import { findStdoutTarget, getUtilityOutput } from './printing.ts';
import { evaluateProgram } from './program.ts';

/** The inputs of one evaluation of a hook. */
export interface Evaluation {
  environment: ProjectEnvironment;
  event: string;
  /** The only tool that the matcher selects. */
  tool?: string;
  timeout?: number;
  /** Assume that every script starts, finishes and gets its input. The result is what the author intended. */
  isIdeal: boolean;
  /** The number of nodes that may still be evaluated. */
  budget: { stepCount: number };
}

/** An execution path so far. With a `jump`, it skips commands until that jump's target. */
interface Path extends Outcome {
  jump?: 'exit' | 'return' | 'loop';
}
type Paths = readonly Path[];

interface Scope {
  code: Code;
  /** A failure here selects a branch, so `set -e` does not apply. */
  isCondition?: boolean;
  /** Not every path runs it, so an assignment may not happen. */
  isBranch?: boolean;
  depth: number;
}

const MAX_DEPTH = 24;
const POSITIONAL_PARAMETERS = ['1', '2', '3', '@', '*'];
const UNSET_VARIABLE = new RegExp(String.raw`\$\{?(${data.unsetVariables})\b`, 'g');
const UTILITY = new RegExp(`^(?:${data.utilities})$`);
const DEVELOPMENT_TOOL = new RegExp(`^(?:${data.developmentTools})$`);
const REFUSAL_MESSAGE = /^\W*(?:BLOCKED\b|Blocked:)/;
const SUCCESS: Path = { status: 'success', output: 'none' };
const FAILURE: Path = { status: 'failure', output: 'none' };

class StepLimitError extends Error {}

const deduplicatePaths = (paths: Paths): Paths =>
  uniqueBy(
    paths,
    ({ status, output, fault, jump }) =>
      `${status} ${output} ${fault?.code} ${fault?.span?.offset} ${fault?.isAnnounced} ${jump}`,
  );
const toPaths = (truth: boolean | undefined): Paths =>
  truth === undefined ? [SUCCESS, FAILURE] : [truth ? SUCCESS : FAILURE];
const isSuccess = ({ status }: Path) => status === 'success';
const endJumps = (paths: Paths, target?: Path['jump']): Paths =>
  paths.map((path) => (!target || path.jump === target ? { ...path, jump: undefined } : path));
const discardOutput = (paths: Paths): Paths => paths.map((path) => ({ ...path, output: 'none' }));

/** The first fault is the cause, but a message that announces a refusal yields to what follows it. */
const pickFault = (first: CodeFault | undefined, second: CodeFault | undefined) =>
  first?.code === 'no-refusal' ? (second ?? first) : (first ?? second);

/** Continues the running `paths` that satisfy `predicate` with the paths of `run`, which is skipped if none does. */
function continuePaths(paths: Paths, run: () => Paths, predicate: (path: Path) => boolean = () => true): Paths {
  const isContinued = (path: Path) => !path.jump && predicate(path);
  const next = paths.some(isContinued) ? run() : [];
  const appendSteps = (path: Path) =>
    next.map((step): Path => {
      const output = concatenateOutputs(path.output, step.output);
      const isCorrupted = output === 'malformed' && step.output === 'deny';
      return { ...step, output, fault: pickFault(path.fault, isCorrupted ? { code: 'malformed-output' } : step.fault) };
    });
  return deduplicatePaths(paths.flatMap((path) => (isContinued(path) ? appendSteps(path) : path)));
}

function redirectOutput(paths: Paths, redirects: readonly Bash.Redirection[]): Paths {
  const target = findStdoutTarget(redirects);
  if (!target) return paths;
  return paths.map(({ fault, ...path }) => ({
    ...path,
    output: 'none',
    fault: target === 'stderr' && path.output === 'deny' ? { code: 'stderr-output' } : fault,
  }));
}

/** Over-approximates the outcomes of one shell process. It evaluates a condition only if no call can change it. */
class ShellProcess {
  readonly #functions = new Map<string, { body: Bash.SyntaxNode; code: Code }>();
  #exitsOnError = false;
  #hasPipefail = false;

  constructor(
    readonly evaluation: Evaluation,
    readonly variables: ShellVariables,
  ) {}

  runCode(code: Code, depth: number): Paths {
    const { shell, text = '' } = code;
    // A trap can replace any status, and a carriage return is part of the last word of its line.
    if (!shell?.tree || /^\s*trap .*\b(?:exit|ERR)\b|\r\n/m.test(text)) return this.#runUnknown();
    for (const [, name = ''] of this.evaluation.isIdeal ? [] : text.matchAll(UNSET_VARIABLE))
      if (!this.variables.has(name)) this.variables.set(name, '');
    this.#exitsOnError ||= /^#!.* -\w*e/.test(text);
    return this.#runNode(shell.tree, { code, depth });
  }

  setArguments(values: readonly (string | undefined)[]): void {
    const isKnown = !this.evaluation.isIdeal && !values.includes(undefined);
    for (const name of POSITIONAL_PARAMETERS) {
      const value = /\d/.test(name) ? values[Number(name) - 1] : values.join(' ') || undefined;
      this.variables.set(name, value ?? (isKnown ? '' : undefined));
    }
  }

  #runUnknown(): Paths {
    for (const name of this.variables.keys()) this.variables.set(name, undefined);
    return [...UNKNOWN_OUTCOMES, { status: 'unknown', output: 'unknown', jump: 'exit' }];
  }

  #runNode(node: Bash.SyntaxNode, scope: Scope): Paths {
    if (--this.evaluation.budget.stepCount < 0 || scope.depth > MAX_DEPTH) throw new StepLimitError();
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        return this.#runList(node.commands, scope);
      case 'AndOr':
        return this.#runAndOr(node, scope);
      case 'Pipeline':
        return this.#runPipeline(node, scope);
      case 'Command':
        return redirectOutput(this.#runCommand(node, scope), node.redirects);
      case 'Redirected':
        return redirectOutput(this.#runNode(node.command, scope), node.redirects);
      case 'BraceGroup':
        return this.#runNode(node.body, scope);
      case 'Subshell':
        return endJumps(this.#runNode(node.body, { ...scope, isBranch: true }));
      case 'If':
        return this.#runIf([node, ...node.elif], node.else, scope);
      case 'Case':
        return this.#runCase(node, scope);
      case 'For':
      case 'While':
      case 'ArithmeticFor':
        return this.#runLoop(node, scope);
      case 'Function':
        this.#functions.set(node.name.value, { body: node.body, code: scope.code });
        return [SUCCESS];
      case 'TestCommand':
        return toPaths(evaluateTest(node.expression, this.variables));
      case 'ArithmeticCommand':
        this.#forgetVariables(node.body);
        return toPaths(scope.isCondition ? undefined : true);
      default:
        return this.#runUnknown();
    }
  }

  #runList(statements: readonly Bash.Statement[], scope: Scope): Paths {
    let paths: Paths = [SUCCESS];
    for (const { command, background } of statements) {
      if (
        command.type === 'Command' &&
        /^exit(?: "?\$\?"?)?$/.test(scope.code.text?.slice(command.pos, command.end) ?? '')
      )
        return paths.map((path) => ({ ...path, jump: path.jump ?? 'exit' }));
      paths = continuePaths(paths, () => {
        const next = this.#runNode(command, scope);
        if (background) return next.map((path) => ({ ...path, status: 'success', jump: undefined }));
        if (!this.#exitsOnError || scope.isCondition) return next;
        // `set -e` ignores the failure of a test, or of any command in a list but the last.
        const isFatal = ({ status }: Path) =>
          status !== 'success' && (status !== 'failure' || command.type === 'Command');
        return next.flatMap((path) =>
          isFatal(path) && !path.jump
            ? [{ ...path, jump: 'exit' }, ...(command.type === 'Command' ? [] : [path])]
            : path,
        ) as Paths;
      });
    }
    return paths;
  }

  #runAndOr({ commands, operators }: Bash.AndOr, scope: Scope): Paths {
    return commands.reduce<Paths>(
      (paths, command, index) => {
        const isCondition = scope.isCondition || index < operators.length;
        const runOperand = () =>
          this.#runNode(command, { ...scope, isCondition, isBranch: scope.isBranch || index > 0 });
        return continuePaths(paths, runOperand, (path) => isSuccess(path) !== (operators[index - 1] === '||'));
      },
      [SUCCESS],
    );
  }

  #runPipeline(node: Bash.Pipeline, scope: Scope): Paths {
    const { commands, prefixes } = node;
    const last = commands.at(-1);
    const stageScope = commands.length > 1 ? { ...scope, isBranch: true } : scope;
    const stages = commands.map((command) => this.#runNode(command, stageScope));
    const inputs = stages.slice(0, -1).flat();
    let paths = commands.length > 1 ? endJumps(stages.at(-1) ?? []) : (stages[0] ?? [SUCCESS]);
    if (isPositiveGrep(last) && hasEmptyInput(node, this.variables)) paths = [FAILURE];
    const forwardsInput =
      last?.type === 'Command' &&
      !findStdoutTarget(last.redirects) &&
      /^(?:cat|tee|jq|tr|sed|head|tail)$/.test(last.name?.value ?? '') &&
      paths.every(({ output }) => output === 'none');
    if (inputs.length > 0)
      paths = paths.flatMap((path) =>
        inputs.map(({ status, output, fault }) => ({
          status: this.#hasPipefail && (status === 'block' || status === 'unknown') ? status : path.status,
          output: forwardsInput ? output : path.output,
          fault: path.fault ?? fault,
        })),
      );
    if (prefixes.filter(({ type }) => type === 'Negation').length % 2 === 0) return deduplicatePaths(paths);
    return paths.map((path) => (path.jump ? path : { ...path, status: isSuccess(path) ? 'failure' : 'success' }));
  }

  #runIf(branches: readonly (Bash.If | Bash.Elif)[], otherwise: Bash.CompoundList | undefined, scope: Scope): Paths {
    const inner = { ...scope, isBranch: true };
    const finished: Path[] = [];
    let pending: Paths = [SUCCESS];
    for (const { clause, then: body } of branches) {
      const paths = continuePaths(pending, () => this.#runNode(clause, { ...inner, isCondition: true }));
      finished.push(
        ...continuePaths(
          paths.filter((path) => path.jump || isSuccess(path)),
          () => this.#runNode(body, inner),
        ),
      );
      pending = paths.filter((path) => !path.jump && !isSuccess(path));
    }
    return [...finished, ...continuePaths(pending, () => (otherwise ? this.#runNode(otherwise, inner) : [SUCCESS]))];
  }

  #runCase({ word, items }: Bash.Case, scope: Scope): Paths {
    if (items.some(({ terminator = ';;' }) => terminator !== ';;')) return this.#runUnknown();
    const value = evaluateWord(word, this.variables);
    const paths: Path[] = [];
    for (const { pattern, body } of items) {
      const truths = pattern.map((each) => matchesPattern(value, each, this.variables));
      if (truths.some((truth) => truth !== false)) paths.push(...this.#runNode(body, { ...scope, isBranch: true }));
      if (truths.includes(true)) return paths;
    }
    return [...paths, SUCCESS];
  }

  #runLoop(node: Bash.For | Bash.While | Bash.ArithmeticFor, scope: Scope): Paths {
    const inner = { ...scope, isBranch: true };
    // An iteration sees the assignments of the previous one.
    visitNodes(node, (child) => {
      if (child.type === 'Assignment') this.variables.set(child.name, undefined);
    });
    if (node.type === 'For') this.variables.set(node.name.value, undefined);
    const start = node.type === 'While' ? this.#runNode(node.clause, { ...inner, isCondition: true }) : [SUCCESS];
    const skipped = continuePaths(start, () => [SUCCESS]);
    return [
      ...skipped,
      ...endJumps(
        continuePaths(start, () => this.#runNode(node.body, inner)),
        'loop',
      ),
    ];
  }

  #forgetVariables(text: string): void {
    for (const [name] of text.matchAll(/\w+/g)) this.variables.set(name, undefined);
  }

  #assignVariable({ name, value, append, text }: Bash.Assignment, isCertain: boolean): void {
    const isToolName = /^\w+="?\$\(.*\bjq -r ['"]?\.tool_name\b/.test(text);
    const literal = value.type === 'Word' && !append ? evaluateWord(value, this.variables) : undefined;
    const next = literal ?? (isToolName ? this.evaluation.tool : undefined);
    const previous = this.variables.has(name) ? this.variables.get(name) : '';
    this.variables.set(name, isCertain || previous === next ? next : undefined);
  }

  #runAssignments({ name, prefix, args }: Bash.Command, scope: Scope): Paths {
    let paths: Paths = [SUCCESS];
    for (const node of [...prefix, ...args].filter((child) => child.type === 'Assignment')) {
      const parts = (node.value.type === 'Word' && !name && node.value.parts) || [];
      for (const part of parts.flatMap((each) => (each.type === 'DoubleQuoted' ? each.parts : each))) {
        if (part.type !== 'CommandExpansion' || !part.script) continue;
        paths = discardOutput(endJumps(this.#runNode(part.script, { ...scope, isBranch: true })));
      }
      this.#assignVariable(node, name ? name.value === 'local' : !scope.isBranch);
    }
    return scope.isCondition ? paths : paths.filter((path) => path.status !== 'failure' || path.fault).concat(SUCCESS);
  }

  #runCommand(node: Bash.Command, scope: Scope): Paths {
    const assigned = this.#runAssignments(node, scope);
    if (!node.name) return assigned;
    const name = posix.basename(evaluateWord(node.name, this.variables) ?? '');
    const values = node.args.map((arg) => (arg.type === 'Word' ? evaluateWord(arg, this.variables) : undefined));
    const call = scope.code.calls.find(({ command }) => command?.node === node);
    const definition = this.#functions.get(name);
    if (definition) return this.#runFunction(definition, values, scope);
    if (call) {
      const paths = this.#runCall(call, values, scope);
      return name === 'exec' ? paths.map((path) => ({ ...path, jump: 'exit' })) : paths;
    }
    if (name === 'exit' || name === 'return') return this.#runExit(node, name, values[0], scope);
    if (name === 'break' || name === 'continue') return [{ ...SUCCESS, jump: 'loop' }];
    if (/^(?:eval|exec|source|\.)$/.test(name)) return this.#runUnknown();
    if (DEVELOPMENT_TOOL.test(name)) return [SUCCESS, { status: 'unknown', output: 'none' }];
    const isUtility = UTILITY.test(name) && (name !== 'command' || values[0] === '-v');
    return isUtility ? this.#runUtility(node, name, values, scope) : UNKNOWN_OUTCOMES;
  }

  #runUtility(node: Bash.Command, name: string, values: (string | undefined)[], scope: Scope): Paths {
    const { event, timeout = Number.POSITIVE_INFINITY, isIdeal } = this.evaluation;
    const text = node.args.map((arg) => arg.text).join(' ');
    if (name === 'sleep' && !isIdeal && Number(values[0]) >= timeout)
      return [{ ...FAILURE, fault: { code: 'timeout' }, jump: 'exit' }];
    if (name === 'set') {
      this.#exitsOnError = /(?:^| )-\w*e|-o errexit/.test(text) || (this.#exitsOnError && !/\+\w*e/.test(text));
      this.#hasPipefail ||= text.includes('pipefail');
    }
    if (name === 'shift' || (name === 'set' && values.includes('--'))) this.setArguments([undefined]);
    if (/^(?:read|mapfile|let|unset)$/.test(name) || values[0] === '-v') this.#forgetVariables(text);
    const output = getUtilityOutput(node, this.variables, event);
    const span = createScriptSpan(scope.code, node.pos, node.end - node.pos);
    const isAnnouncement = name === 'echo' && REFUSAL_MESSAGE.test(text) && findStdoutTarget(node.redirects) !== 'file';
    const code = output === 'malformed' ? 'malformed-output' : isAnnouncement ? 'no-refusal' : undefined;
    const fault: CodeFault | undefined = code && { code, span };
    const canFail = scope.isCondition || /test|\[|grep/.test(name);
    const truth = evaluateUtility(node, this.variables) ?? (canFail ? undefined : true);
    return toPaths(truth).map((path) => ({ ...path, output, fault }));
  }

  #runExit(node: Bash.Command, jump: 'exit' | 'return', value: string | undefined, { code }: Scope): Paths {
    const [argument] = node.args;
    if (value === undefined || !argument)
      return [SUCCESS, { ...SUCCESS, status: 'unknown' as const }].map((path) => ({ ...path, jump }));
    if (value === '0' || value === '2') return [{ status: value === '0' ? 'success' : 'block', output: 'none', jump }];
    const span = createScriptSpan(code, argument.pos, argument.end - argument.pos);
    const isFault = jump === 'exit' && isRefusal(code, node.pos);
    const fault = {
      code: 'wrong-status',
      subject: value,
      span,
      isAnnounced: announcesRefusal(code, node.pos),
    } as const;
    return [{ ...FAILURE, jump, fault: isFault ? fault : undefined }];
  }

  #runFunction({ body, code }: { body: Bash.SyntaxNode; code: Code }, values: (string | undefined)[], scope: Scope) {
    const outer = new Map(this.variables);
    this.setArguments(values);
    const paths = this.#runNode(body, { ...scope, code, isBranch: true, depth: scope.depth + 1 });
    for (const [name, value] of this.variables) {
      if (POSITIONAL_PARAMETERS.includes(name)) this.variables.set(name, outer.get(name));
      else if (outer.get(name) !== value) this.variables.set(name, undefined);
    }
    return endJumps(paths, 'return');
  }

  #runCall(call: CodeCall, values: (string | undefined)[], { code: caller, depth }: Scope): Paths {
    const { evaluation } = this;
    const { code, interpreter, command } = call;
    if (interpreter === 'source' || interpreter === '.') return endJumps(this.runCode(code, depth + 1), 'return');
    const failure = evaluation.isIdeal ? undefined : findLaunchFailure(caller, call, evaluation.environment);
    if (failure) return [failure];
    if (code.text === undefined || code.language === 'other') return UNKNOWN_OUTCOMES;
    const child = new ShellProcess(
      evaluation,
      new Map([...this.variables].filter(([, value]) => value !== '').map(([name]) => [name, undefined])),
    );
    const scriptIndex = interpreter
      ? (command?.words.findLastIndex((word) => word?.endsWith(posix.basename(code.script?.path ?? ''))) ?? 0)
      : 0;
    child.setArguments(code.script ? values.slice(scriptIndex) : [undefined]);
    const paths =
      code.language === 'shell'
        ? endJumps(child.runCode(code, depth + 1))
        : evaluateProgram(code, evaluation.event, evaluation.isIdeal);
    return paths.map((path) =>
      path.status === 'block' ? { ...path, fault: pickFault(path.fault, { code: 'discarded-status' }) } : path,
    );
  }
}

/** Returns every outcome that the command line `code` can have, and possibly more. */
export function evaluateCommandLine(code: Code, evaluation: Evaluation): readonly Outcome[] {
  const shell = new ShellProcess(evaluation, new Map());
  shell.setArguments([]);
  try {
    return shell.runCode(code, 0);
  } catch (error) {
    if (error instanceof StepLimitError || error instanceof RangeError) return UNKNOWN_OUTCOMES;
    throw error;
  }
}
