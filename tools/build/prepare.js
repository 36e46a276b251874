// The `prepare` script. It is plain JavaScript because it may run before any dependency is installed.
//
// For `npm install --global git+…`, npm clones the repository and runs `npm install` in the clone to get the build's
// dependencies. That child process inherits `--global`, so it installs the clone globally and no dependency at all.
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const { npm_package_name, npm_config_global_prefix, _PACOTE_NO_PREPARE_ } = process.env;

// Standard output goes to standard error: older pre-commit releases read the output of `npm pack` as the tarball's name.
const runCommand = (command) => execSync(command, { stdio: ['ignore', process.stderr, process.stderr] });

/**
 * The child process replaces the installation directory with a symlink to the temporary clone. npm would extract the
 * package through that symlink, delete the clone, and report success.
 */
function restoreInstallDirectory() {
  const directory = join(
    npm_config_global_prefix,
    process.platform === 'win32' ? '' : 'lib',
    'node_modules',
    npm_package_name,
  );
  if (!existsSync(directory) || !lstatSync(directory).isSymbolicLink()) return;
  if (realpathSync(directory) !== realpathSync('.')) return;
  unlinkSync(directory);
  mkdirSync(directory);
}

// npm sets this variable only in that child process. The symlink of `npm link` or `npm install --global .` must stay.
if (_PACOTE_NO_PREPARE_) restoreInstallDirectory();
if (!existsSync('node_modules/tsx')) {
  runCommand('npm ci --global=false --location=project --include=dev --ignore-scripts --no-audit --no-fund');
}
runCommand('npm run build && npm run build:types');
