import { analyzeDiff, type DiffAnalysis, type VerdictFilter } from '../analysis/diff/analyze-diff.ts';
import { computeDigest, getChangeIdentity, listLimitingChanges } from '../analysis/diff/digest.ts';
import { compareBySeverity, meetsThreshold, type Threshold } from '../config/severity.ts';
import { listConfigFiles } from '../config/types.ts';
import { findAgent } from '../engine/agent.ts';
import { getCurrentDate } from '../gate/ignores.ts';
import {
  findBaselineRelaxations,
  findConfigRelaxations,
  getRelaxationIdentity,
  type Relaxation,
} from '../gate/relaxations.ts';
import { resolveBaseCommit } from '../host/git.ts';
import { formatNotExamined } from '../messages/diagnostics.ts';
import { serializeDiff } from '../report/json/changes.ts';
import type { Diff } from '../report/json/diff-types.ts';
import { getFirstLineSpan } from '../syntax/yaml/frontmatter.ts';
import { uniqueBy } from '../util/collections.ts';
import { getPathWithin } from '../util/paths.ts';
import {
  listNestedDirectories,
  listSessionPairs,
  loadBaselinePair,
  loadHeadProject,
  loadNestedProjects,
  loadProjectAtCommit,
  type ProjectPair,
  type SessionPair,
} from './diff-revisions.ts';
import { listInvocationPairs } from './invocations.ts';
import { type Options, type Project, selectAgents } from './project.ts';

export type * from '../report/json/diff-types.ts';

export interface DiffOptions extends Options, VerdictFilter {
  /** The baseline to compare, if it is not `.perm-audit-baseline.json`. */
  baseline?: string;
  /** The least severity of a widening that fails. The default is `medium`. */
  failOn?: Threshold;
  /** The digests of approved sets of changes. The result passes if its own digest is among them. */
  accept?: string | readonly string[];
}

/** Merges the analyses of several sessions. A change that they share is reported once, at its highest severity. */
function analyzeSessions(pairs: readonly SessionPair[], root: string, filter: VerdictFilter): DiffAnalysis {
  const analyses = pairs.map(({ base, head, ...session }) => {
    const analysis = analyzeDiff(base, head, filter);
    return { ...analysis, widenings: analysis.widenings.map((widening) => ({ ...widening, ...session })) };
  });
  const widenings = uniqueBy(analyses.flatMap((each) => each.widenings).sort(compareBySeverity), ({ cause }) =>
    getChangeIdentity(cause, root),
  );
  const causes = new Set(widenings.map(({ cause }) => getChangeIdentity(cause, root)));
  const otherChanges = uniqueBy(
    analyses.flatMap((each) => each.otherChanges),
    (change) => getChangeIdentity(change, root),
  );
  return {
    widenings,
    otherChanges: otherChanges.filter((change) => !causes.has(getChangeIdentity(change, root))),
    tightened: uniqueBy(
      analyses.flatMap(({ tightened }) => tightened),
      ({ id }) => id,
    ),
    renamedAgents: new Map(analyses.flatMap(({ renamedAgents }) => [...renamedAgents])),
  };
}

function findRelaxations(
  { base, head, directory }: ProjectPair,
  { renamedAgents }: DiffAnalysis,
  baselinePath: string | undefined,
): Relaxation[] {
  // An agent whose file remains but fails to load is not deleted.
  const headFiles = new Set(head.workspace.agents.map(({ name }) => name));
  const missingAgents = base.policy.agents.filter(({ name }) => !findAgent(head.policy, name) && !headFiles.has(name));
  const successors = new Map(missingAgents.map(({ name }) => [name, renamedAgents.get(name)]));
  const [baseBaselines, headBaselines] = loadBaselinePair(base, head, directory ? undefined : baselinePath);
  const { file } = head.config;
  return [
    ...(base.isConfigInvalid ? [{ code: 'config-replaced', span: file && getFirstLineSpan(file) } as const] : []),
    ...findConfigRelaxations(base.config, head.config, getCurrentDate(), successors),
    ...(baseBaselines ? findBaselineRelaxations(baseBaselines, headBaselines) : []),
  ];
}

/** Identifies `relaxation` for the digest, with the directory of a nested config. */
function identifyRelaxation({ head, directory }: ProjectPair, relaxation: Relaxation): string {
  const prefix = directory ? getPathWithin(head.workspace.environment.root, directory) : '';
  return prefix + getRelaxationIdentity(relaxation, head.config);
}

/** Returns the digest of the changes that reach `failOn`, or undefined if there are none. */
function computeFailureDigest(
  head: Project,
  analysis: DiffAnalysis,
  relaxationIdentities: readonly string[],
  failOn: Threshold,
): string | undefined {
  const { root, cwd } = head.workspace.environment;
  const widenings = analysis.widenings.filter(({ severity }) => meetsThreshold(severity, failOn));
  const identities = [
    ...widenings.map(({ cause, severity }) => severity + getChangeIdentity(cause, root)),
    ...listLimitingChanges(widenings, analysis).map((change) => getChangeIdentity(change, root)),
    ...(failOn === 'never' ? [] : relaxationIdentities),
  ];
  return identities.length > 0 ? computeDigest([`directory ${getPathWithin(root, cwd)}`, ...identities]) : undefined;
}

/** Judges every change between the git revision `ref` and the working tree. */
export function runDiff(ref: string, options: DiffOptions = {}): Diff {
  const { failOn = 'medium', accept = [] } = options;
  const head = loadHeadProject({ ...options, invocation: undefined });
  const { environment } = head.workspace;
  selectAgents(head, options.agent);
  const commit = resolveBaseCommit(head.host, environment.root, ref);
  const base = loadProjectAtCommit(commit, head, options);

  const nestedDirectories = listNestedDirectories(head, commit);
  const nestedProjects = loadNestedProjects(commit, { base, head }, nestedDirectories, options);
  const projects = [{ base, head }, ...nestedProjects];
  const pairs = [
    ...(options.invocation === undefined
      ? listSessionPairs(commit, { base, head }, nestedDirectories, nestedProjects, options)
      : []),
    ...listInvocationPairs(base, head, options),
  ];
  const analysis = analyzeSessions(pairs, environment.root, options);
  const relaxationEntries = projects.flatMap((project) =>
    findRelaxations(project, analysis, options.baseline).map((relaxation) => ({
      relaxation,
      identity: identifyRelaxation(project, relaxation),
    })),
  );
  const relaxations = relaxationEntries.map(({ relaxation }) => relaxation);
  const digest = computeFailureDigest(
    head,
    analysis,
    relaxationEntries.map(({ identity }) => identity),
    failOn,
  );
  const accepted = [accept].flat().some((text) => text.split(',').some((item) => item.trim().toLowerCase() === digest));

  const workspaces = pairs.flatMap((pair) => [pair.head.workspace, pair.base.workspace]);
  const quotedFiles = analysis.widenings.map(({ cause }) =>
    cause.code === 'plugin-file-changed' || cause.code === 'package-script-changed' ? cause.span?.file : undefined,
  );
  const redactor = head.redactor
    .withSecrets(workspaces.flatMap(({ secrets }) => secrets))
    .withFiles([
      ...projects.flatMap((project) => [project.base.config, project.head.config].flatMap(listConfigFiles)),
      ...relaxations.map(({ span }) => span?.file),
      ...quotedFiles,
    ]);
  const notExamined = pairs.flatMap((pair) => pair.head.workspace.notExamined.map(formatNotExamined));
  return redactor.redact<Diff>({
    schemaVersion: 1,
    ref,
    commit,
    passed: digest === undefined || accepted,
    failOn,
    digest,
    accepted,
    ...serializeDiff(redactor, environment, analysis, relaxations),
    notExamined: uniqueBy(notExamined, ({ file, reason }) => `${file} ${reason}`),
  });
}
