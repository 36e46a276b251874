import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, it } from 'vitest';
import { CHECKOUT } from '../support/checkout.ts';
import { createAgentFiles } from '../support/project.ts';
import { commitDirectory, createTempDirectory, runCommand, runGit } from './helpers.ts';

const tempDirectory = createTempDirectory();
const [, recipe] = readFileSync(join(CHECKOUT, 'docs/ci.md'), 'utf8').match(/## GitLab\s+```yaml\n(.*?)```/s);
const diffCommand = load(recipe)['perm-audit'].script.slice(-2).join('\n').replace('/tmp/perm-audit', '"$CHECKOUT"');

const home = join(tempDirectory, 'home');
mkdirSync(home);

const runDiffCommand = (repository, variables) =>
  runCommand(repository, ['sh', '-ec', `${diffCommand} --managed "$HOME" --format json`], {
    PATH: process.env.PATH,
    HOME: home,
    CHECKOUT,
    ...load(recipe)['perm-audit'].variables,
    ...variables,
  });

it("accepts the widening whose digest is in a merge request's label", () => {
  const repository = join(tempDirectory, 'labelled');
  commitDirectory(repository, createAgentFiles('critic', 'tools: Read'));
  commitDirectory(repository, createAgentFiles('critic', 'tools: Read, Bash'));
  const runWithLabels = (labels) =>
    runDiffCommand(repository, { CI_MERGE_REQUEST_DIFF_BASE_SHA: 'HEAD^', CI_MERGE_REQUEST_LABELS: labels });
  const label = `perm-audit:${JSON.parse(runWithLabels('').stdout).digest}`;
  expect(runWithLabels(`needs review,perm-audit:0,${label}`).status).toBe(0);
  expect(runWithLabels(`not ${label},perm-audit:0 --fail-on=never`).status).toBe(1);
});

it("compares a merged result with the target branch's head, and a source branch with the merge base", () => {
  const repository = join(tempDirectory, 'repository');
  const commitFiles = (files) => {
    commitDirectory(repository, files);
    return runGit(repository, 'rev-parse', 'HEAD').trim();
  };
  const mergeBase = commitFiles(createAgentFiles('critic', 'tools: Read'));
  const targetHead = commitFiles(createAgentFiles('critic', 'tools: Read, Bash'));
  commitFiles({ 'notes.txt': 'A change that widens nothing.' });
  const getStatus = (variables) =>
    runDiffCommand(repository, { CI_MERGE_REQUEST_DIFF_BASE_SHA: mergeBase, ...variables }).status;
  expect(getStatus({ CI_MERGE_REQUEST_TARGET_BRANCH_SHA: targetHead })).toBe(0);
  expect(getStatus({ CI_MERGE_REQUEST_TARGET_BRANCH_SHA: '' })).toBe(1);
});
