import * as v from 'valibot';
import { MODES } from '../engine/modes.ts';
import { VERDICTS } from '../engine/verdict.ts';
import { parseRule } from '../syntax/rule.ts';
import { createVersionSchema } from './parse.ts';
import { SEVERITIES, SEVERITY_LEVELS } from './severity.ts';
import { type HazardData, REQUIREMENTS } from './types.ts';

const addDescription = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.pipe(schema, v.description(description));

const describeOptional = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.optional(addDescription(schema, description));

const isWellFormedRule = (rule: string): boolean => !parseRule(rule).syntaxError;
const isIsoDate = (text: string): boolean => new Date(text).toJSON()?.slice(0, 10) === text;

const createRequirementSchema = () =>
  addDescription(v.picklist(REQUIREMENTS), 'The rule that must block a hazard. "ask" means an ask or a deny rule.');

/** Selects the branch by the input's type, for a precise error. The JSON Schema generator passes no input. */
function createOneOrManySchema<Schema extends v.GenericSchema>(one: Schema) {
  const many = v.pipe(v.array(one), v.nonEmpty('must not be empty'));
  return v.lazy((input) => (input === undefined ? v.union([one, many]) : Array.isArray(input) ? many : one));
}

/** `v.record` alone accepts an array. */
function createRecordSchema<Schema extends v.GenericSchema>(key: v.GenericSchema<string>, value: Schema) {
  return v.lazy((input) => (Array.isArray(input) ? v.never('must be an object') : v.record(key, value)));
}

export function createHazardSchema(requirement = createRequirementSchema()) {
  const text = v.pipe(v.string(), v.nonEmpty('must not be empty'));
  const calls = v.array(text);
  const rules = v.array(v.pipe(text, v.check(isWellFormedRule, 'must be a rule, such as "Bash(make deploy *)"')));
  return v.strictObject({
    id: v.pipe(v.string(), v.regex(/^[a-z0-9][a-z0-9-]*$/, 'must be lower-case words joined by hyphens')),
    title: describeOptional(text, 'A verb phrase that follows "can": "deploy to production".'),
    group: describeOptional(text, 'The heading that reports put it under.'),
    severity: v.optional(v.picklist(SEVERITIES)),
    required: v.optional(requirement),
    threat: describeOptional(text, 'One sentence on what is lost.'),
    spellings: addDescription(
      v.pipe(calls, v.nonEmpty('must contain at least one call')),
      'Its ordinary calls, the most representative first. Rules must block them all.',
    ),
    variants: describeOptional(calls, 'Rarer calls, which suggest covers and the gate does not require.'),
    rules: v.optional(
      v.strictObject({
        deny: describeOptional(rules, 'Deny rules that suggest offers.'),
        ask: describeOptional(rules, 'Ask rules that suggest offers.'),
      }),
    ),
    neighbours: describeOptional(calls, 'Harmless calls that those rules must not block.'),
    escapes: describeOptional(calls, 'Bypasses that no rule can block.'),
  }) satisfies v.GenericSchema<HazardData>;
}

/**
 * Returns the schema of `.perm-audit.json`, and the parts that its JSON Schema names. This layer does not know the
 * check ids: the generator passes them as `check`, and the loader uses `validateConfigIds`.
 */
export function createConfigSchema(check: v.GenericSchema<string> = v.string()) {
  const text = v.pipe(v.string(), v.regex(/\S/, 'must not be blank'));
  const date = v.pipe(
    v.string(),
    v.check(isIsoDate, 'must be a date in the format YYYY-MM-DD'),
    v.metadata({ format: 'date' }),
  );
  const requirement = createRequirementSchema();
  const verdict = v.picklist(VERDICTS);
  const mode = v.picklist(MODES);
  const hazard = createHazardSchema(requirement);
  const expectation = v.strictObject({
    agent: addDescription(text, 'An agent\'s name, or "main" for the main conversation.'),
    call: addDescription(text, 'Such as "git push -f" or "Read(.env)".'),
    verdict: addDescription(createOneOrManySchema(verdict), 'The verdict that it must get, or any of several.'),
    mode: describeOptional(createOneOrManySchema(mode), "The main conversation's mode. Every mode, unless set."),
    reason: describeOptional(text, 'What the team means by it.'),
  });
  const ignore = v.strictObject({
    check,
    rule: describeOptional(text, 'Only the items about this rule, as it is written.'),
    agent: describeOptional(text, 'Only the items about this agent.'),
    hazard: describeOptional(text, 'Only the items about this hazard.'),
    file: describeOptional(text, 'Only the items in this file. * is any text.'),
    reason: addDescription(text, 'Why the team accepts it.'),
    until: describeOptional(date, 'The last day on which it applies.'),
  });
  const schema = v.strictObject({
    $schema: v.optional(v.string()),
    version: describeOptional(createVersionSchema(), "The format's version."),
    extends: describeOptional(
      v.lazy((input) =>
        input === undefined ? v.union([text, v.array(text)]) : typeof input === 'string' ? text : v.array(text),
      ),
      'Configs that this one can tighten and cannot loosen, relative to this file.',
    ),
    overridable: describeOptional(
      v.strictObject({ checks: v.optional(v.array(check)), hazards: v.optional(v.array(text)) }),
      'The checks and hazards that a config which extends this one may loosen, ignore or put in its baseline.',
    ),
    settings: describeOptional(
      v.pipe(createRecordSchema(text, v.unknown()), v.metadata({ examples: [{ 'sandbox.enabled': true }] })),
      "The effective value that each of Claude Code's settings must have, by its dotted key.",
    ),
    allowed: describeOptional(
      v.strictObject({ mcpServers: v.optional(v.array(text)), marketplaces: v.optional(v.array(text)) }),
      'The only MCP servers and plugin marketplaces that a project may use, by name.',
    ),
    require: describeOptional(
      v.pipe(
        createRecordSchema(v.string(), requirement),
        v.metadata({ examples: [{ 'force-push': 'deny', publish: 'ask', sudo: 'off' }] }),
      ),
      'The rule that must block each hazard, by its id. `perm-audit checks` lists the ids.',
    ),
    hazards: describeOptional(v.array(hazard), "The team's own hazards. One with a built-in hazard's id replaces it."),
    severity: describeOptional(
      createRecordSchema(check, v.picklist(SEVERITY_LEVELS)),
      'The severity of every item of a check, by its id.',
    ),
    expect: describeOptional(v.array(expectation), 'Unit tests for permissions.'),
    ignore: describeOptional(v.array(ignore), 'Items that the team accepts.'),
  });
  return { schema, definitions: { check, requirement, verdict, mode, expectation, ignore, hazard } };
}
