/** One program's syntax for options and operands. */
export interface ArgumentSyntax {
  /** Returns how many following arguments `option` consumes, or undefined to reject the whole command. */
  countValues(option: string, index: number, operandCount: number): number | undefined;
  /** By default, every argument that starts with `-` is an option. */
  optionPattern?: RegExp;
  /** Treat `--` as an ordinary option instead of the end of options. */
  ignoresTerminator?: boolean;
  /** After this many operands, all remaining arguments are operands too. */
  optionsEndAfter?: number;
}

/** Indexes into the parsed argument list. An option's values are the arguments that follow its index. */
export interface ParsedArguments {
  optionIndexes: number[];
  operandIndexes: number[];
}

/** Splits `args` into options and operands. Returns undefined if `syntax` rejects an option. */
export function parseArguments(args: readonly string[], syntax: ArgumentSyntax): ParsedArguments | undefined {
  const { optionPattern, ignoresTerminator, optionsEndAfter } = syntax;
  const optionIndexes: number[] = [];
  const operandIndexes: number[] = [];
  let acceptsOptions = true;
  for (let index = 0; index < args.length; index++) {
    const arg = args[index] as string;
    if (acceptsOptions && arg === '--' && !ignoresTerminator) acceptsOptions = false;
    else if (acceptsOptions && (optionPattern?.test(arg) ?? arg.startsWith('-'))) {
      const valueCount = syntax.countValues(arg, index, operandIndexes.length);
      if (valueCount === undefined) return undefined;
      optionIndexes.push(index);
      index += valueCount;
    } else if (operandIndexes.push(index) === optionsEndAfter) acceptsOptions = false;
  }
  return { optionIndexes, operandIndexes };
}
