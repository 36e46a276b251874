import { getConfiguredHazards } from '../analysis/hazards/catalog.ts';
import type { Hazard } from '../analysis/hazards/types.ts';
import type { Check, ExampleFiles } from '../checks/check.ts';
import { CHECKS } from '../checks/registry.ts';
import { listConfigFiles } from '../config/types.ts';
import { createNodeHost } from '../host/node-host.ts';
import type { CheckPage, HazardPage, Reference } from '../report/json/reference-types.ts';
import { createRedactor } from '../report/redaction.ts';
import { formatCall } from '../syntax/call.ts';
import { findClosestName } from '../util/edit-distance.ts';
import { AuditError } from '../util/error.ts';
import { formatInlineCode, formatList } from '../util/text.ts';
import { detectEnvironment } from '../workspace/environment.ts';
import { loadValidConfig } from './config.ts';
import type { Options } from './project.ts';

const serializeExampleFiles = (files: ExampleFiles): Record<string, string> =>
  Object.fromEntries(
    Object.entries(files).map(([path, content]) => [
      path,
      typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`,
    ]),
  );

const toCheckPage = ({ meta: { id, title, threat, remediation: remedy, example } }: Check): CheckPage => ({
  kind: 'check',
  id,
  title,
  threat,
  remedy,
  example: { bad: serializeExampleFiles(example.bad), good: serializeExampleFiles(example.good) },
});

const toHazardPage = ({ id, title, group, severity, required, threat, rules, ...calls }: Hazard): HazardPage => ({
  kind: 'hazard',
  id,
  title,
  group,
  severity,
  required,
  threat,
  spellings: calls.calls.map(formatCall),
  rules,
  neighbours: calls.benignCalls.map(formatCall),
  escapes: calls.bypassCalls.map(formatCall),
});

/** Returns the page of every check and hazard, with the config's hazards and requirements. It reads no settings. */
export function getReference(options: Options = {}): Reference {
  const host = options.host ?? createNodeHost();
  const environment = detectEnvironment(host, options);
  const config = loadValidConfig(host, { environment }, options);
  const redactor = createRedactor({ environment, settings: [], secrets: [] }).withFiles(listConfigFiles(config));
  return {
    checks: CHECKS.map(toCheckPage),
    hazards: redactor.redact(getConfiguredHazards(config).map(toHazardPage)),
  };
}

/** Returns the page of the check or hazard `id`, or throws an `AuditError` that lists similar ids. */
export function getReferencePage(id: string, options: Options = {}): CheckPage | HazardPage {
  const reference = getReference(options);
  const pages = [...reference.checks, ...reference.hazards];
  const page = pages.find((candidate) => candidate.id === id);
  if (page) return page;
  const ids = pages.map((candidate) => candidate.id);
  const closestId = findClosestName(id, ids);
  const similarIds = closestId
    ? [closestId]
    : ids.filter((candidate) => id !== '' && candidate.includes(id.toLowerCase()));
  const hint =
    similarIds.length > 0 ? `Did you mean ${formatList(similarIds.map(formatInlineCode), { joiner: 'or' })}? ` : '';
  throw new AuditError(
    `there is no check or hazard named ${formatInlineCode(id)}. ${hint}\`perm-audit checks\` lists them.`,
  );
}
