import Ajv from 'ajv/dist/2020.js';
import { describe, expect, it } from 'vitest';
import schema from '../../../schemas/report.schema.json' with { type: 'json' };
import { runAudit } from '../../../src/api/audit.ts';
import { CHECKS } from '../../../src/checks/registry.ts';
import { renderJson } from '../../../src/report/json/render.ts';
import { readScenarios } from '../../../tools/record/scenario.ts';
import { createTestHost } from '../../support/project.ts';
import { createAlertPortfolio, FILES_WITH_FINDINGS, IGNORE_COMMITS } from '../ci/alert-fixtures.ts';
import { createTestReport } from '../report-fixtures.ts';

// The published schema lets later releases add fields. This copy forbids them, so that an undeclared field fails.
const strictSchema = JSON.parse(JSON.stringify(schema), (_, value) =>
  value?.type === 'object' && value.properties ? { ...value, additionalProperties: false } : value,
);
const validate = new Ajv({ strictRequired: false }).compile(strictSchema);

function getSchemaErrors(data) {
  validate(JSON.parse(renderJson(data)));
  return validate.errors;
}

describe("the JSON report's schema", () => {
  it.each(CHECKS.map(({ meta }) => [meta.id, meta.example.bad]))('validates the report of %s', (_, files) => {
    expect(getSchemaErrors(createTestReport(files))).toBeNull();
  });

  it.each(['examples', 'reports'])('validates the reports of the recorded %s', (name) => {
    for (const { id, files, links, cwd } of readScenarios(`test/recordings/${name}.jsonl`)) {
      expect(getSchemaErrors(runAudit({ host: createTestHost(files, { links }), dir: cwd })), id).toBeNull();
    }
  });

  it('validates ignored items, and a portfolio with an error entry', () => {
    expect(getSchemaErrors(createTestReport({ ...FILES_WITH_FINDINGS, ...IGNORE_COMMITS }))).toBeNull();
    expect(getSchemaErrors(createAlertPortfolio())).toBeNull();
  });

  it('rejects an invalid report', () => {
    const report = createTestReport(FILES_WITH_FINDINGS);
    expect(getSchemaErrors({ ...report, startMode: { ...report.startMode, headless: 'yolo' } })).not.toBeNull();
    expect(getSchemaErrors({ schemaVersion: 1, projects: [report] })).not.toBeNull();
  });
});
