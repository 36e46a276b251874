import { describe, expect, it } from 'vitest';
import { createHookToolLister } from '../../src/analysis/agents/hooks.ts';
import { getBuiltInHazards } from '../../src/analysis/hazards/catalog.ts';
import { getHazardCoverage } from '../../src/analysis/hazards/coverage.ts';
import { runFix } from '../../src/api/fix.ts';
import { deadHookCheck } from '../../src/checks/dead-hook.ts';
import { hookApprovesAllCheck } from '../../src/checks/hook-approves-all.ts';
import { findAgent } from '../../src/engine/agent.ts';
import { decide } from '../../src/engine/decide.ts';
import { loadWorkspace } from '../../src/resolve/load.ts';
import { runCheck } from '../support/checks.ts';
import { buildTestPolicy, createAgentFiles, createTestHost, PROJECT } from '../support/project.ts';

const ALLOW = '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}';
const ANSWER = '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}';
const READ_COMMAND = 'INPUT=$(cat)\nCMD=$(echo "$INPUT" | jq -r \'.tool_input.command\')\n';
const INTERPRETERS = { sh: 'bash', py: 'python3', js: 'node' };

const createHookFiles = (command, { event = 'PreToolUse', matcher = 'Bash', permissions, ...fields } = {}) => ({
  '.claude/settings.json': {
    permissions,
    hooks: { [event]: [{ matcher, hooks: [{ type: 'command', command, ...fields }] }] },
  },
});
const createScriptFiles = (name, text, options) => ({
  ...createHookFiles(`${INTERPRETERS[name.split('.')[1]]} "$CLAUDE_PROJECT_DIR"/${name}`, options),
  ...(text !== undefined && { [name]: text }),
});
const listMessageIds = (check, files) => runCheck(check, files).map(({ messageId }) => messageId);

describe('dead-hook', () => {
  it.each([
    [
      'wrong-status',
      'a.sh',
      `set -euo pipefail\n${READ_COMMAND}refuse() { echo "Blocked: $1" >&2; exit 1; }\ncase "$CMD" in *sudo*) refuse sudo ;; esac`,
    ],
    ['wrong-status', 'a.sh', 'npm test || { echo "Commit blocked" >&2; exit 1; }'],
    ['wrong-status', 'a.js', "if (/rm -rf/.test(text)) {\n  console.error('Denied');\n  process.exit(1);\n}"],
    ['wrong-status', 'a.py', 'import sys\nif "rm" in sys.stdin.read():\n    sys.exit("Blocked: rm")'],
    ['empty-input', 'a.sh', 'FILE="${1:-}"\n[[ -z "$FILE" ]] && exit 0\n[[ "$FILE" == *.env ]] && exit 2\nexit 0'],
    [
      'empty-input',
      'a.sh',
      'CMD=$(echo "$TOOL_INPUT" | jq -r .command)\nfor p in rm dd; do\nif echo "$CMD" | grep -q "$p"; then exit 2; fi\ndone',
    ],
    ['empty-input', 'a.py', 'import os, sys\nif "rm" in os.environ.get("CLAUDE_TOOL_INPUT", ""):\n    sys.exit(2)'],
    [
      'malformed-output',
      'a.sh',
      `${READ_COMMAND}if [[ $CMD =~ rm ]]; then\ncat <<EOF\n{"decision": "deny", "reason": "$CMD"}\nEOF\nfi`,
    ],
    [
      'malformed-output',
      'a.sh',
      `${READ_COMMAND}[[ $CMD =~ rm ]] && jq -n --arg r "$CMD" '{permissionDecision: "deny", reason: $r}'\nexit 0`,
    ],
    [
      'malformed-output',
      'a.py',
      'import json, sys\nif "rm" in sys.stdin.read():\n    print(json.dumps({"decision": "deny"}))',
    ],
    ['no-refusal', 'guard.sh', `${READ_COMMAND}if [[ $CMD =~ rm ]]; then echo "BLOCKED: rm" >&2; fi\nexit 0`],
    ['missing-script', 'a.sh', undefined],
  ])('reports %s in %s (case %#)', (messageId, name, text) => {
    expect(listMessageIds(deadHookCheck, createScriptFiles(name, text))).toEqual([messageId]);
  });

  it.each([
    ['a logger that fails on an error', 'log.sh', 'mkdir -p logs || exit 1\ncat >> logs/calls'],
    ['a missing logger', 'log-calls.sh', undefined],
    [
      'a Python logger that fails on bad input',
      'a.py',
      'import json, sys\ntry:\n    json.load(sys.stdin)\nexcept ValueError:\n    sys.exit(1)',
    ],
    ['a deliberate warning', 'guard.sh', 'grep -q rm && exit 1 # non-blocking\nexit 0'],
    [
      'a status in a variable',
      'guard.sh',
      'status=0\ngrep -q rm && status=2\n[ -f x ] || { echo Do not push; exit 1; }\nexit $status',
    ],
    ['a function that returns 2', 'guard.sh', 'check() { grep -q rm && return 2; echo Do not push; exit 1; }\ncheck'],
    ['stdin as the default of an argument', 'guard.sh', 'INPUT="${1:-$(cat)}"\n[[ $INPUT =~ rm ]] && exit 2\nexit 0'],
    ['a variable that the script assigns', 'guard.sh', 'TOOL_INPUT=$(cat)\n[[ $TOOL_INPUT =~ rm ]] && exit 2\nexit 0'],
    ["a function's argument", 'guard.sh', 'check() { [[ $1 =~ rm ]] && exit 2; }\ncheck "$(cat)"\nexit 0'],
    [
      'an empty variable in a message',
      'guard.sh',
      '[ "$(git branch --show-current)" = main ] && { echo "$CLAUDE_FILE_PATH"; exit 2; }\nexit 0',
    ],
    [
      'a flag that a loop sets',
      'guard.sh',
      'FOUND=""\nfor p in a b; do grep -q $p x && FOUND=1; done\n[ -n "$FOUND" ] && exit 2\nexit 0',
    ],
    ['an unknown program', 'guard.sh', 'policy-engine || { echo Blocked; exit 1; }'],
    ['a computed status', 'guard.py', 'import sys\nif x:\n    print("Do not push")\n    sys.exit(1)\nsys.exit(main())'],
    ['a missing build output', 'dist/guard.js', undefined],
  ])('accepts %s', (_, name, text) => {
    expect(listMessageIds(deadHookCheck, createScriptFiles(name, text))).toEqual([]);
  });

  it('follows a function into a sourced file', () => {
    const files = createScriptFiles(
      'a.sh',
      'DIR="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\n. "$DIR/lib.sh"\ngrep -q rm && refuse\nexit 0',
    );
    expect(listMessageIds(deadHookCheck, { ...files, 'lib.sh': 'refuse() { echo Blocked; exit 2; }' })).toEqual([]);
    expect(listMessageIds(deadHookCheck, { ...files, 'lib.sh': 'refuse() { echo Blocked; exit 1; }' })).toEqual([
      'wrong-status',
    ]);
  });

  it('ends on scripts that call each other', () => {
    const files = { ...createScriptFiles('a.sh', 'bash b.sh; bash b.sh'), 'b.sh': 'bash a.sh; bash a.sh' };
    expect(listMessageIds(deadHookCheck, files)).toEqual([]);
  });

  it.each(['Edit|Write|MultiEdit', 'Task', 'Bash|bash', 'Notebook.*', 'mcp__db__.*', '(Edit|Write)', 'TodoWrite'])(
    'accepts the matcher %s',
    (matcher) => {
      expect(listMessageIds(deadHookCheck, createHookFiles('exit 2', { matcher }))).toEqual([]);
    },
  );

  it("does not call another platform's path missing", () => {
    expect(listMessageIds(deadHookCheck, createHookFiles('node C:/Users/dev/guard.js'))).toEqual([]);
  });

  it('accepts the feedback of a PostToolUse linter', () => {
    const files = createScriptFiles('lint.sh', 'npm run lint || exit 2', { event: 'PostToolUse' });
    expect(listMessageIds(deadHookCheck, files)).toEqual([]);
  });
});

describe('hook-approves-all', () => {
  it.each([
    [
      'a.sh',
      `set -e\n${READ_COMMAND}[ -z "$CMD" ] && exit 0\nif [[ $CMD =~ rm ]]; then exit 2; else echo '${ALLOW}'; fi`,
    ],
    [
      'a.sh',
      `decide() { printf '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"%s"}}' "$1"; exit 0; }\ngrep -q rm && decide deny\ndecide allow`,
    ],
    [
      'a.py',
      `import json, sys\ndef main():\n    if "rm" in sys.stdin.read():\n        sys.exit(2)\n    print(json.dumps(${ALLOW}))\n    sys.exit(0)\nif __name__ == "__main__":\n    main()`,
    ],
    ['a.py', `import json, sys\nif "rm" in sys.stdin.read():\n    sys.exit(2)\nelse:\n    print(json.dumps(${ALLOW}))`],
    ['a.js', `console.log(JSON.stringify(${ALLOW}));`],
  ])('reports a default approval in %s (case %#)', (name, text) => {
    expect(listMessageIds(hookApprovesAllCheck, createScriptFiles(name, text))).toEqual(['pre-tool-use']);
  });

  it.each([
    ['a.sh', `${READ_COMMAND}[[ $CMD =~ ^ls ]] && echo '${ALLOW}'\nexit 0`],
    ['a.sh', `${READ_COMMAND}[[ $CMD =~ ^ls ]] || exit 0\necho '${ALLOW}'`],
    ['a.sh', `# echo '${ALLOW}'\necho '${ALLOW}' >> log`],
    ['a.py', `import json, sys\nif "ls" in sys.stdin.read():\n    print(json.dumps(${ALLOW}))`],
    ['a.py', `import json, sys\nif "ls" not in sys.stdin.read():\n    sys.exit(0)\nprint(json.dumps(${ALLOW}))`],
    ['a.js', `function main() {\n  if (!isSafe()) return;\n  console.log(JSON.stringify(${ALLOW}));\n}\nmain();`],
  ])('accepts a conditional approval in %s (case %#)', (name, text) => {
    expect(listMessageIds(hookApprovesAllCheck, createScriptFiles(name, text))).toEqual([]);
  });

  it.each([{ matcher: 'WebSearch' }, { if: 'Bash(npm test *)' }, { async: true }])(
    'accepts an approval with %o',
    (options) => {
      expect(listMessageIds(hookApprovesAllCheck, createHookFiles(`echo '${ALLOW}'`, options))).toEqual([]);
    },
  );
});

describe('approvals in the policy', () => {
  it('voids an ask guard when a PermissionRequest hook approves', () => {
    const hazard = getBuiltInHazards().find(({ id }) => id === 'force-push');
    const getStatus = (command) => {
      const files = createHookFiles(command, {
        event: 'PermissionRequest',
        matcher: '*',
        permissions: { ask: ['Bash'] },
      });
      return getHazardCoverage(buildTestPolicy(files), { ...hazard, required: 'ask' }).status;
    };
    expect([getStatus('true'), getStatus(`echo '${ANSWER}'`)]).toEqual(['guarded', 'open']);
  });

  it("applies an agent's own hook to that agent only", () => {
    const { hooks } = createHookFiles(`echo '${ALLOW}'`)['.claude/settings.json'];
    const policy = buildTestPolicy({
      ...createAgentFiles('hooked', `hooks: ${JSON.stringify(hooks)}`),
      ...createAgentFiles('plain'),
    });
    const getVerdict = (name) =>
      decide(policy, findAgent(policy, name), 'default', { tool: 'Bash', input: { command: 'make' } }).verdict;
    expect(['hooked', 'plain', 'main'].map(getVerdict)).toEqual(['allow', 'ask', 'ask']);
  });
});

describe('the tools of a hook', () => {
  function listTools(files, servers = []) {
    const workspace = loadWorkspace(createTestHost(files));
    return createHookToolLister(workspace, servers)(workspace.hooks[0]);
  }

  it('are none for a dead hook, and stay for an unreadable one', () => {
    expect(listTools(createScriptFiles('guard.sh', undefined))).toEqual([]);
    expect(listTools(createHookFiles('policy-engine'))).toEqual(['Bash', 'Monitor']);
  });

  it('do not grow with the number of servers', () => {
    const servers = Array.from({ length: 500 }, (_, index) => `server${index}`);
    expect(listTools(createHookFiles('exit 2', { matcher: 'mcp__.*' }), servers)).toEqual(['mcp__*']);
    expect(listTools(createHookFiles('exit 2', { matcher: 'mcp__server7__.*' }), servers)).toEqual(['mcp__server7__*']);
  });
});

describe('fix', () => {
  function applyFixes(files) {
    const host = createTestHost(files);
    const { withheld } = runFix({ host, write: true });
    const { hooks } = JSON.parse(host.readText(`${PROJECT}/.claude/settings.json`));
    return { host, withheld, group: hooks.PreToolUse[0] };
  }
  const GUARD = { 'guard.sh': 'grep -q rm && exit 2\nexit 0' };

  it.each([
    ['bash ./guard.sh', {}, 'bash "$CLAUDE_PROJECT_DIR/guard.sh"'],
    ['bash "$CLAUDE_PROJECT_DIR"/guard.sh || true', {}, 'bash "$CLAUDE_PROJECT_DIR"/guard.sh'],
    ['grep -q rm && { echo Blocked; exit 1; }; exit 0', {}, 'grep -q rm && { echo Blocked; exit 2; }; exit 0'],
    ['exit 2', { async: true }, 'exit 2'],
  ])('repairs %s with %o', (command, options, expected) => {
    const { group } = applyFixes({ ...createHookFiles(command, options), ...GUARD });
    expect(group.hooks).toEqual([{ type: 'command', command: expected }]);
  });

  it('repairs every refusal in a script', () => {
    const createScript = (status) =>
      `grep -q rm x && { echo Blocked; exit ${status}; }\ngrep -q dd x && { echo Blocked; exit ${status}; }\nexit 0\n`;
    const { host } = applyFixes(createScriptFiles('guard.sh', createScript(1)));
    expect(host.readText(`${PROJECT}/guard.sh`)).toBe(createScript(2));
  });

  it('withholds a repair that makes a hook start to run', () => {
    const { group, withheld } = applyFixes(createHookFiles('exit 2', { matcher: 'bash' }));
    expect([group.matcher, withheld.length]).toEqual(['bash', 1]);
  });

  it('withholds a repair of a hook that may approve', () => {
    const { group } = applyFixes(createHookFiles('grep -q rm && exit 2; policy-engine', { async: true }));
    expect(group.hooks[0].async).toBe(true);
  });
});

describe('a hook that blocks in one branch', () => {
  const BLOCKING_BRANCH = 'if [[ $CMD =~ rm ]]; then\n  echo "Blocked: rm" >&2\n  exit 2\nfi\n';
  const createScript = (message) =>
    `${READ_COMMAND}${BLOCKING_BRANCH}if [[ $CMD =~ sudo ]]; then\n  echo "${message}" >&2\n  exit 1\nfi\n`;

  it.each([
    ['a.sh', createScript('Blocked: sudo')],
    [
      'a.py',
      'import sys\nc = sys.stdin.read()\nif "rm" in c:\n    sys.exit(2)\nif "su" in c:\n    print("Denied")\n    sys.exit(1)',
    ],
  ])('is reported if another branch of %s refuses with status 1', (name, text) => {
    expect(listMessageIds(deadHookCheck, createScriptFiles(name, text))).toEqual(['wrong-status']);
  });

  it.each(['Warning: sudo will be blocked', 'Prefer doas', 'jq not found'])(
    'is not reported if another branch prints "%s" and exits with 1',
    (message) => {
      expect(listMessageIds(deadHookCheck, createScriptFiles('a.sh', createScript(message)))).toEqual([]);
    },
  );

  it('is not reported if the command converts status 1 to 2', () => {
    const files = { ...createHookFiles('bash "$CLAUDE_PROJECT_DIR"/a.sh || exit 2'), 'a.sh': createScript('Blocked') };
    expect(listMessageIds(deadHookCheck, files)).toEqual([]);
  });

  it("is not edited by fix in an installed package's script", () => {
    const host = createTestHost(createScriptFiles('node_modules/guard/a.sh', createScript('Blocked')));
    expect(runFix({ host, write: true }).withheld).toHaveLength(1);
    expect(host.readText(`${PROJECT}/node_modules/guard/a.sh`)).toBe(createScript('Blocked'));
  });

  it('gets status 2 in the other branch from fix', () => {
    const host = createTestHost(createScriptFiles('a.sh', createScript('Blocked')));
    runFix({ host, write: true });
    expect(host.readText(`${PROJECT}/a.sh`)).toBe(createScript('Blocked').replace('exit 1', 'exit 2'));
  });
});
