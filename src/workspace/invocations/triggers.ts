import data from '../../../rules/invocations.json' with { type: 'json' };
import { type DocumentNode, getProperty, getString, getStrings } from '../../syntax/document.ts';
import type { Span } from '../../syntax/span.ts';
import { getOwnValue } from '../../util/collections.ts';
import { canConditionHold } from './conditions.ts';
import type { InvocationFiles } from './files.ts';
import { type Actors, compareActors, type Trigger } from './types.ts';

export interface WorkflowEvent {
  name: string;
  span: Span;
  /** The event's filters, such as `types`. */
  node?: DocumentNode;
}

export const listWorkflowPaths = (files: InvocationFiles): string[] =>
  files.listPaths('.github/workflows').filter((path) => /\.ya?ml$/.test(path));

export function listEvents(workflow: DocumentNode | undefined): WorkflowEvent[] {
  const events = getProperty(workflow, 'on');
  if (events?.members) return [...events.members].map(([name, node]) => ({ name, span: node.keySpan, node }));
  return getStrings(events).map(({ value, span }) => ({ name: value, span }));
}

/** Whether a workflow that `workflow_run` follows has an event that outsiders can cause. */
function followsOutsiderWorkflow(files: InvocationFiles, { node }: WorkflowEvent): boolean {
  const names = getStrings(getProperty(node, 'workflows')).map(({ value }) => value);
  const upstream = listWorkflowPaths(files)
    .filter((path) => names.some((name) => files.readText(path)?.text.includes(name)))
    .map(files.readYaml)
    .filter((workflow) => names.includes(getString(workflow, 'name') ?? ''));
  const isOutsiderEvent = ({ name }: WorkflowEvent) => name === 'pull_request' || name in data.outsiderEvents;
  return upstream.length === 0 || upstream.flatMap(listEvents).some(isOutsiderEvent);
}

/** Returns who can cause `event`. A fork's `pull_request` gets no secrets, so it cannot start Claude Code. */
export function resolveEvent(files: InvocationFiles, event: WorkflowEvent): Trigger {
  const { name, span, node } = event;
  const outsiderTypes = getOwnValue<string[]>(data.outsiderEvents, name);
  const hasOutsiderText = !!outsiderTypes && (name !== 'workflow_run' || followsOutsiderWorkflow(files, event));
  const types = getStrings(getProperty(node, 'types'));
  const isOpen = hasOutsiderText && (types.length === 0 || types.some(({ value }) => outsiderTypes.includes(value)));
  const actors = name === 'workflow_call' ? 'unknown' : isOpen ? 'anyone' : 'writers';
  return { event: name, span, actors, hasOutsiderText };
}

/** Removes the triggers on which a condition is false, and limits the others to `maxActors` and by the conditions. */
export function restrictTriggers(triggers: readonly Trigger[], conditions: readonly string[], maxActors: Actors) {
  const canHold = (event: string, isOutsider: boolean) =>
    conditions.every((condition) => canConditionHold(condition, event, isOutsider));
  return triggers
    .filter(({ event }) => canHold(event, false))
    .map((trigger) => {
      const limit = canHold(trigger.event, true) ? maxActors : 'writers';
      return compareActors(trigger.actors, limit) > 0 ? { ...trigger, actors: limit } : trigger;
    })
    .sort((a, b) => compareActors(b.actors, a.actors) || Number(b.hasOutsiderText) - Number(a.hasOutsiderText));
}
