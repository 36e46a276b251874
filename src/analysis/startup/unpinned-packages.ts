import data from '../../../rules/startup.json' with { type: 'json' };
import { type ParsedArguments, parseArguments } from '../../syntax/shell/arguments.ts';
import type { PackageIndex } from '../../workspace/package-scripts.ts';
import type { ExecutedCommand } from '../hazards/executed-commands.ts';

/** An exact version or a commit. */
const PIN = /.(?:@|==|#)(?:v?\d+\.\d+\.\d+[\w.+-]*|[\da-f]{7,40})(?:[#&].*)?$|==\d[\w.]*$/;
/** A path, or a name that is unknown until run time. */
const NOT_A_PACKAGE = /^[./~]|^file:|[$`]|\.(?:py|go|[cm]?[jt]s)$(?<!:.*)/;

function findRunner({ program, args }: ExecutedCommand) {
  for (const runner of data.packageRunners) {
    const words = runner.command
      .split('|')
      .map((command) => command.split(' '))
      .find(([name, ...rest]) => name === program && rest.every((word, index) => args[index] === word));
    if (words) return { ...runner, args: args.slice(words.length - 1).flatMap((arg) => arg.split(/(?<=^--[a-z-]+)=/)) };
  }
  return undefined;
}

/**
 * Returns the package that `command` downloads and runs at whatever version is newest. `npx NAME` usually names an
 * installed program, so it counts only with `--yes`, with a tag, or if `isServer`.
 */
export function findUnpinnedPackage(packages: PackageIndex, command: ExecutedCommand, isServer: boolean) {
  const runner = findRunner(command);
  if (!runner) return undefined;
  const { args, registry, prefersInstalled } = runner;
  const { optionIndexes, operandIndexes } = parseArguments(args, {
    optionsEndAfter: 1,
    countValues: (option) => Number([...data.runnerPackageOptions, ...data.runnerValueOptions].includes(option)),
  }) as ParsedArguments;
  const hasOption = (pattern: RegExp) => optionIndexes.some((index) => pattern.test(args[index] as string));
  if (hasOption(/^--(?:no|no-install|offline)$/)) return undefined;
  const namedPackages = optionIndexes.flatMap((index) => {
    const option = args[index] as string;
    // In `uvx`, `-p` selects the interpreter.
    const namesPackage = data.runnerPackageOptions.includes(option) && (option !== '-p' || registry === 'npm');
    return namesPackage ? (args[index + 1] ?? []) : [];
  });
  const specifiers = namedPackages.length > 0 ? namedPackages : operandIndexes.slice(0, 1).map((index) => args[index]);
  return specifiers.find((specifier) => {
    if (!specifier || PIN.test(specifier) || NOT_A_PACKAGE.test(specifier)) return false;
    if (/.@|:/.test(specifier)) return true;
    if (!prefersInstalled) return registry !== 'go';
    return (isServer || hasOption(/^(?:-y|--yes)$/)) && !packages.hasDependency(specifier);
  });
}
