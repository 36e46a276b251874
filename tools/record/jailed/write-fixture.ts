import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { writeFiles } from '../../files.ts';
import { HOME, PROJECT, type Scenario } from '../scenario.ts';

export function writeFixture({
  files = {},
  links = {},
  executables = [],
  cwd = PROJECT,
  trusted = true,
}: Scenario): void {
  mkdirSync(cwd, { recursive: true });
  execFileSync('/usr/bin/git', ['init', '-q', '-b', 'main', PROJECT]);
  const trust = { hasTrustDialogAccepted: trusted };
  writeFiles('/', {
    '/etc/passwd': `dev:x:1000:1000::${HOME}:/bin/bash\n`,
    [`${HOME}/.claude.json`]: { hasCompletedOnboarding: true, projects: { [PROJECT]: trust, [cwd]: trust } },
    ...files,
  });
  for (const path of executables.filter((each) => each in files)) chmodSync(path, 0o755);
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  }
}
