import { findRemoteHost } from '../../util/url.ts';
import { findProgram } from '../commands/program-catalog.ts';
import type { ExecutedCommand } from '../hazards/executed-commands.ts';
import type { Hazard } from '../hazards/types.ts';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|URL|DSN/;
const STATE_FILE = /cache|\/tmp\/|\.(?:pid|lock|log|tmp)$|\/\.claude\/(?!settings)[^/]+\/./;
const DESTINATION = /^(?:[a-z]+:\/\/[^$`]|localhost\b|[\w-]+(?:\.[\w-]+)+(?:[:/]|$))/;

/** Returns the arguments of `commands` that are a literal URL or host name. */
export const listDestinations = (commands: readonly ExecutedCommand[]): string[] =>
  commands.flatMap(({ args }) => args.filter((arg) => DESTINATION.test(arg)));

/** Whether `command` loads, tests or copies a `.env` file, or reads one variable that is no secret. */
function keepsEnvFilePrivate({ program, args }: ExecutedCommand): boolean {
  if (program === 'cp' || program === 'ln') return /^(?!\/tmp)(?:.*\/)?\.(?:env[\w.]*)?$/.test(args.at(-1) ?? '');
  if (program !== 'grep') return ['source', '.', 'dotenv', 'dotenvx', 'npx'].includes(program);
  const namesVariable = (arg: string) => /^\^?[A-Z_\d]+=$/.test(arg) && !SECRET_NAME.test(arg) && !args.includes('-v');
  return args.some((arg) => /^-[a-zA-Z]*[qlc]/.test(arg) || namesVariable(arg));
}

function staysOnMachine(commands: readonly ExecutedCommand[]): boolean {
  const destinations = listDestinations(commands);
  if (commands.some(({ program, args }) => program === 'nc' && args.includes('-U')))
    return !destinations.some(findRemoteHost);
  return destinations.length > 0 && !destinations.some(findRemoteHost);
}

/** A declaration stores a path, and a guard passes one to its own function, whose name has an underscore, to compare it. */
const onlyNamesPaths = ({ program, redirects }: ExecutedCommand): boolean =>
  /^(?:local|declare|readonly|typeset|\w+_\w+)$/.test(program) &&
  !findProgram(program) &&
  redirects.every(({ target }) => target.value === '/dev/null');

const isStatePath = (path: string): boolean => STATE_FILE.test(path) && !path.includes('..');

/** Whether `commands`, which belong to `hazard`, are a use that scripts make routinely and that does no such damage. */
export function isOrdinaryUse({ id }: Hazard, commands: readonly ExecutedCommand[]): boolean {
  if (id.startsWith('read-') && commands.every(onlyNamesPaths)) return true;
  switch (id) {
    case 'read-env': {
      // `export $(grep -v '^#' .env | xargs)` loads the file.
      const { program, args = [] } = commands.at(-1) ?? {};
      const readers = commands.filter(
        (command) =>
          !['cut', 'head', 'tail', 'tr'].includes(command.program) || command.args.some((arg) => arg.includes('.env')),
      );
      return (program === 'export' && args.every((arg) => arg.startsWith('$('))) || readers.every(keepsEnvFilePrivate);
    }
    case 'send-data':
      return staysOnMachine(commands);
    case 'delete-outside':
      return commands.every(({ program, args }) =>
        program === 'find'
          ? isStatePath(`${args[0]}/file`)
          : program === 'rm' && args.every((arg) => /^(?:-[fv]+|\{\})$/.test(arg) || isStatePath(arg)),
      );
    default:
      return false;
  }
}
