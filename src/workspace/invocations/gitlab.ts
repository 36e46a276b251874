import { posix } from 'node:path';
import { type DocumentNode, getProperty, getString, getStrings, isStringNode } from '../../syntax/document.ts';
import type { Located } from '../../syntax/span.ts';
import { unique } from '../../util/collections.ts';
import { findCommandRuns } from './commands.ts';
import type { InvocationFiles } from './files.ts';
import { assignIds, type Invocation, type Trigger } from './types.ts';
import { getSpanText } from './values.ts';

const SCRIPT_KEYS = ['before_script', 'script', 'after_script'];
const GLOBAL_KEYS = ['default', 'include', 'stages', 'variables', 'workflow'];
/** A webhook listener starts these pipelines, and the files do not say whose comments it forwards. */
const FORWARDED_SOURCES = ['trigger', 'api'];

/** Returns the pipeline's file and the local files that it includes. */
function listPipelineFiles(files: InvocationFiles): string[] {
  const paths = new Set([`${files.root}/.gitlab-ci.yml`]);
  for (const path of paths) {
    const include = files.containsPattern(path, /^include:/m)
      ? getProperty(files.readYaml(path), 'include')
      : undefined;
    for (const entry of include?.items ?? (include ? [include] : [])) {
      const name = getString(entry) ?? getString(entry, 'local');
      if (!name || name.includes('://')) continue;
      const pattern = posix.join('/', name);
      const matches = pattern.includes('*') ? files.listPaths(posix.dirname(pattern)) : [files.root + pattern];
      for (const match of matches) if (/\.ya?ml$/.test(match)) paths.add(match);
    }
  }
  return [...paths];
}

function listTriggers(rules: readonly DocumentNode[], job: DocumentNode): Trigger[] {
  const text = rules.map(({ span }) => getSpanText(span)).join('\n');
  const sources = [...text.matchAll(/CI_PIPELINE_SOURCE *== *["'](\w+)/g)].map((match) => match[1] as string);
  if (/CI_MERGE_REQUEST|merge_requests/.test(text)) sources.push('merge_request_event');
  return unique(sources.length > 0 ? sources : ['push'])
    .map((event): Trigger => {
      const isForwarded = FORWARDED_SOURCES.includes(event);
      const { span } = rules[0] ?? job;
      return { event, span, actors: isForwarded ? 'unknown' : 'writers', hasOutsiderText: isForwarded };
    })
    .sort((a, b) => Number(b.hasOutsiderText) - Number(a.hasOutsiderText));
}

export function findGitlabInvocations(files: InvocationFiles): Invocation[] {
  const paths = listPipelineFiles(files);
  if (!paths.some((path) => files.containsPattern(path, /claude|anthropic/i))) return [];
  const entries = new Map(paths.toReversed().flatMap((path) => [...(files.readYaml(path)?.members ?? [])]));
  const pipeline: DocumentNode | undefined = [...entries.values()].map(({ span }) => ({ span, members: entries }))[0];

  /** Returns `job`, then the templates that it extends, in descending precedence. */
  function listDefinitions(job: DocumentNode): DocumentNode[] {
    const definitions = new Set([job]);
    for (const current of definitions)
      for (const { value } of getStrings(getProperty(current, 'extends')).toReversed())
        if (files.consumeBudget(current)) definitions.add(entries.get(value) ?? job);
    return [...definitions, ...[entries.get('default'), pipeline].flatMap((node) => node ?? [])];
  }

  /** A list whose first item names a top-level key is a `!reference`. */
  function listLines(node: DocumentNode | undefined, depth = 0): Located<string>[] {
    if (!node || !files.checkDepth(node, depth) || !files.consumeBudget(node)) return [];
    if (isStringNode(node)) return [node];
    const keys = getStrings(node).map(({ value }) => value);
    const referenced = keys.length > 1 && getProperty(pipeline, ...keys);
    return (referenced ? [referenced] : (node.items ?? [])).flatMap((item) => listLines(item, depth + 1));
  }

  return [...entries].flatMap(([name, job]) => {
    if (name.startsWith('.') || GLOBAL_KEYS.includes(name) || !job.members) return [];
    const definitions = listDefinitions(job);
    const findValues = (key: string) => definitions.flatMap((definition) => getProperty(definition, key) ?? []);
    const assignments = findValues('variables')
      .toReversed()
      .flatMap(({ members = [] }) => [...members])
      .map(([key, node]) => [key, String((getProperty(node, 'value') ?? node).value ?? '')] as const);
    // A computed value is unknown, and still overrides the values of lower precedence.
    const variables = [...new Map(assignments)].filter(([, value]) => !value.includes('$'));
    const env = { ...Object.fromEntries(variables), CI_PROJECT_DIR: files.root };
    const rules = [...findValues('rules'), ...findValues('only')].slice(0, 1);
    const triggers = listTriggers(rules.length > 0 ? rules : findValues('workflow'), job);
    // The lines of a job run in one shell, so a variable or a `cd` applies to the later ones.
    const runs = SCRIPT_KEYS.flatMap((key) => {
      const [node] = findValues(key);
      const value = listLines(node)
        .map((line) => line.value)
        .join('\n');
      return node ? findCommandRuns({ value, span: node.span }, { files, directory: files.root, env }) : [];
    });
    const hasCheckout = !variables.some(([key, value]) => key === 'GIT_STRATEGY' && value === 'none');
    return assignIds(
      `${job.span.file.label}#${name}`,
      runs.map((run) => ({ ...run, platform: 'gitlab', triggers, hasCheckout })),
    );
  });
}
