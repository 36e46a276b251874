/** Each completes "Commands run in the sandbox, but …". */
export const SANDBOX_EXIT_CLAUSES = {
  'unsandboxed-request': 'a call can ask to leave it (`allowUnsandboxedCommands`)',
  'excluded-command': '`excludedCommands` run outside it',
  'filesystem-disabled': '`filesystem.disabled` lifts its limits on files',
  'outside-process': 'its settings let a command start a process outside it',
  'writable-profile': 'a command can write a shell profile, which runs outside it',
  powershell: 'the PowerShell tool does not',
  platform: 'what it blocks on native Windows is not modelled',
};

export const SANDBOX_NETWORK_NOTICE =
  "The sandbox's network limits rest on Claude Code's documentation, and were not measured.";

export const SANDBOX_TOOLS_NOTICE = 'The Read, Edit and Write tools, hooks and MCP servers run outside the sandbox.';

/** What the settings of `suggest --sandbox` cost in daily work. */
export const SANDBOX_COSTS = [
  'Claude Code does not start where the sandbox cannot. Linux and WSL need `bubblewrap` and `socat`.',
  'Commands cannot read `.env` files, so a server or a test that loads one fails. Templates such as `.env.example` stay readable.',
  'Commands cannot read your keys and logins, so `git push`, `gh`, `aws`, `kubectl` and private registries fail. Run those yourself.',
  'Commands can write only the project and a temporary directory. Add package caches, such as `~/.npm` and `~/.cache`, to `sandbox.filesystem.allowWrite`.',
  'Commands cannot change `.git/config` or `.git/hooks`, or use Docker.',
  'On Linux, `git add -A` fails on the placeholders of protected files, such as `.bashrc`. Add files by name.',
  'Each new host needs an approval. List the usual ones in `sandbox.network.allowedDomains`.',
];
