import { expect, it } from 'vitest';
import { exposedKeyFileCheck } from '../../src/checks/exposed-key-file.ts';
import { runCheck } from '../support/checks.ts';
import { createSettingsFiles } from '../support/project.ts';

it.each([
  'server.pem',
  'certs/ca-key.pem',
  'tls/privkey.pem',
  'config/master.key',
  'infra/terraform.tfstate',
  'infra/terraform.tfstate.backup',
  '.secrets/id_rsa',
  'cert.p12',
  'service-account.json',
])('reports %s until its deny rule is added', (path) => {
  const items = runCheck(exposedKeyFileCheck, { [path]: '' });
  expect(items).toMatchObject([{ subject: path, verdict: 'allow' }]);
  expect(runCheck(exposedKeyFileCheck, { [path]: '', ...createSettingsFiles({ deny: [items[0].denyRule] }) })).toEqual(
    [],
  );
});

it.each([
  'ca.pem',
  'tls/fullchain.pem',
  'public_key.pem',
  'rds-ca-bundle.pem',
  'id_rsa.pub',
  'test/server.key',
  'src/spec/key.pem',
  'example.key',
  'android/debug.keystore',
  'node_modules/a/key.pem',
])('accepts %s', (path) => expect(runCheck(exposedKeyFileCheck, { [path]: '' })).toEqual([]));
