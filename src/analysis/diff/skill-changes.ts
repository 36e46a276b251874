import { UNRESTRICTED_AGENT } from '../../engine/agent.ts';
import { type CompiledPolicy, derivePolicy } from '../../engine/compile.ts';
import { decide } from '../../engine/decide.ts';
import { createCall } from '../../syntax/call.ts';
import { defineQuery } from '../../util/cache.ts';
import { groupBy } from '../../util/collections.ts';
import { findInlineCommands } from '../../workspace/startup-commands.ts';
import type { SkillFile } from '../../workspace/types.ts';
import { type ConfigChange, diffByKey, locateChange, type Revision } from './config-change.ts';
import { getRuleEquivalenceKey } from './rule-changes.ts';

const MANUAL_ONLY_FIELD = 'disable-model-invocation';

const listInlineCommands = ({ file }: SkillFile) =>
  findInlineCommands(file).map(({ value, span }) => ({ command: value, span }));

const getPolicyWithoutGrants = defineQuery((policy: CompiledPolicy) =>
  derivePolicy(policy, { allow: [], settings: { ...policy.settings, sandbox: undefined } }),
);

const isManualOnly = (skill: SkillFile) => String(skill.fields.get(MANUAL_ONLY_FIELD)?.value) === 'true';

/** A skill that the model can invoke brings its grants and commands with it, with no person involved. */
function diffInvocation(base: SkillFile | undefined, head: SkillFile | undefined): ConfigChange[] {
  if (!base || !head || !isManualOnly(base) || isManualOnly(head)) return [];
  const location = locateChange(base.fields.get(MANUAL_ONLY_FIELD)?.span, head.fields.get(MANUAL_ONLY_FIELD)?.span);
  return [
    { code: 'skill-field-changed', skill: head.name, field: MANUAL_ONLY_FIELD, widening: 'setting', ...location },
  ];
}

function diffSkill(
  { policy }: Revision,
  skill: string,
  base: SkillFile | undefined,
  head: SkillFile | undefined,
): ConfigChange[] {
  if (base?.file.text === head?.file.text) return [];
  const rules = diffByKey(base?.rules ?? [], head?.rules ?? [], getRuleEquivalenceKey);
  const commands = diffByKey(
    base ? listInlineCommands(base) : [],
    head ? listInlineCommands(head) : [],
    ({ command }) => command,
  );
  return [
    ...rules.added.map(
      (rule): ConfigChange => ({
        code: 'skill-rule-added',
        skill,
        rule,
        span: rule.span,
        content: getRuleEquivalenceKey(rule),
      }),
    ),
    ...rules.removed.map(
      (rule): ConfigChange => ({ code: 'skill-rule-removed', skill, rule, span: rule.span, removed: true }),
    ),
    ...commands.added.map(({ command, span }): ConfigChange => {
      // Claude Code approves a read-only command without any rule.
      const isReadOnly =
        decide(getPolicyWithoutGrants(policy), UNRESTRICTED_AGENT, 'default', createCall('Bash', command)).verdict ===
        'allow';
      return {
        code: 'skill-command-added',
        skill,
        command,
        span,
        content: command,
        widening: isReadOnly ? 'routine' : 'startupCode',
      };
    }),
    ...diffInvocation(base, head),
  ];
}

/** A skill that is new by name is compared with a deleted skill that has the same grants and commands. */
export function diffSkills(base: Revision, head: Revision): ConfigChange[] {
  const getKey = ({ name, origin }: SkillFile) => `${origin} ${name}`;
  const getAccessKey = (skill: SkillFile) =>
    JSON.stringify([
      skill.rules.map(getRuleEquivalenceKey).sort(),
      listInlineCommands(skill).map(({ command }) => command),
    ]);
  const baseSkills = groupBy(base.workspace.skills, getKey);
  const deleted = groupBy(diffByKey(base.workspace.skills, head.workspace.skills, getKey).removed, getAccessKey);
  const changes = head.workspace.skills.flatMap((skill) => {
    const namesakes = baseSkills.get(getKey(skill));
    const predecessor =
      namesakes?.find(({ file }) => file.path === skill.file.path) ??
      namesakes?.[0] ??
      deleted.get(getAccessKey(skill))?.pop();
    return diffSkill(head, skill.name, predecessor, skill);
  });
  return [
    ...changes,
    ...[...deleted.values()].flat().flatMap((skill) => diffSkill(head, skill.name, skill, undefined)),
  ];
}
