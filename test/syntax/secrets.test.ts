import { expect, it } from 'vitest';
import { findSecrets } from '../../src/syntax/secrets/scan.ts';

const RANDOM = 'a1B2'.repeat(9);
const PASSWORD = ['hunter', '2!x'].join('');
const GITHUB = `ghp_${RANDOM}`;

const findSecretsInText = (text) => findSecrets({ path: '', label: '', text });
const findSecretsInRule = (command) =>
  findSecretsInText(JSON.stringify({ permissions: { allow: [`Bash(${command})`, 'Read'] } }));
const getSecretValues = (secrets) => [...new Set(secrets.map(({ representations }) => representations.at(-1).value))];

it.each([
  ...[GITHUB, `github_pat_${RANDOM}`, `sk-ant-api03-${RANDOM}`, `sk-proj-${RANDOM}`, `xoxb-1234567-${RANDOM}`].map(
    (token) => ['run %', token],
  ),
  ['aws %', `AKIA${'A1'.repeat(8)}`],
  ['run %', `eyJ${RANDOM}.eyJ${RANDOM}.${RANDOM}`],
  ['GITHUB_TOKEN=% gh pr list:*', RANDOM],
  ['export DB_PASS=%:*', PASSWORD],
  ['PGPASSWORD=% psql', 'swordfish'],
  ['PGPASSWORD="%" psql', 'two words'],
  ["MYSQL_PWD='%' mysql", PASSWORD],
  ['AWS_SECRET_ACCESS_KEY=% aws s3 ls', `/${RANDOM}+/x`],
  ['OPENAI_KEY=% node a.js', RANDOM],
  ['psql postgres://app:%@db/app', `p@${PASSWORD}`],
  ['redis-cli -u redis://:%@cache', PASSWORD],
  ['git clone https://%@x.dev/a.git', RANDOM],
  ['curl -H "Authorization: Bearer %" https://x.dev', PASSWORD],
  ["curl -H 'authorization: Basic %' https://x.dev", `${RANDOM}==`],
  ['curl -H "Authorization: %" https://x.dev', RANDOM],
  ['curl -H "X-API-Key: %" https://x.dev', PASSWORD],
  ['curl -H "Cookie: %" https://x.dev', `session=${RANDOM}`],
  ['curl -d \'{"user":"a","password":"%"}\' https://x.dev', 'swordfish'],
  ['curl "https://x.dev/?access_token=%&a=1"', RANDOM],
  ['curl "https://x.dev/?key=%"', RANDOM],
  ['curl -s -u me:% https://x.dev', PASSWORD],
  ['curl https://hooks.slack.com/services/%', `T01/B01/${RANDOM}`],
  ['vercel --token % deploy', RANDOM],
  ['tool --password=%', PASSWORD],
  ['mysql -u root -p% app', PASSWORD],
  ['sshpass -p % ssh host', PASSWORD],
  ['docker login -u me -p %', PASSWORD],
  ['echo "%" | sudo -S ls', PASSWORD],
  ['npm config set //r.dev/:_authToken %', RANDOM],
])('finds the credential in %s', (command, secret) => {
  const found = findSecretsInRule(command.replace('%', secret)).filter(({ isHighConfidence }) => isHighConfidence);
  expect(getSecretValues(found)).toContain(secret);
});

it.each([
  `git show ${'3f9a'.repeat(10)}`,
  `COMMIT=${'3f9a'.repeat(10)} make`,
  `docker pull app@sha256:${'3f9a'.repeat(16)}`,
  'curl -H "Authorization: Bearer $TOKEN" https://x.dev',
  'curl -H "Authorization: token ${GH_TOKEN}"',
  'curl -H "Authorization: Bearer *"',
  'curl -u "$USER:$PASS" https://x.dev',
  'GITHUB_TOKEN=$(gh auth token) make',
  'TOKEN=<token> make',
  'export API_KEY=:*',
  'PGPASSWORD=* psql *',
  'PGPASSWORD= psql',
  'gh auth token:*',
  'npm run secret:generate',
  'npm run token:refresh',
  'SSH_PRIVATE_KEY=~/.ssh/id_ed25519 deploy',
  'TOKEN_FILE=/run/secrets/token deploy',
  'docker login --password-stdin',
  'tool --token --verbose',
  'mysql -u root -p',
  'mysql -h db -P3306 --port=3306 --protocol=tcp',
  'git clone ssh://git@x.dev:22/a.git',
  'curl http://localhost:3000/users/@me',
  'kubectl get secret my-app-secret',
  'MAX_THINKING_TOKENS=31999 claude',
  'npm_config_legacy_peer_deps=true npm ci',
  'git checkout task-1234-make-the-login-page-faster',
  'pip install sk-video-processing-toolkit',
  'grep "password:" config.yml',
  'grep -r "API_KEY=" src',
])('finds no credential in %s', (command) => {
  expect(getSecretValues(findSecretsInRule(command))).toEqual([]);
});

it.each([
  'PGPASSWORD=postgres psql',
  'API_KEY=your-api-key make',
  'psql postgres://user:password@db',
  'TOKEN=xxx make',
])('gives the placeholder in %s low confidence', (command) => {
  expect(new Set(findSecretsInRule(command).map(({ isHighConfidence }) => isHighConfidence))).toEqual(new Set([false]));
});

it('finds credentials in env, headers, arguments and YAML', () => {
  const server = { env: { DB_PASSWORD: 'a"b c', OTHER_THING: RANDOM }, args: ['--api-key', PASSWORD] };
  expect(getSecretValues(findSecretsInText(JSON.stringify(server, null, 2))).sort()).toEqual([
    'a"b c',
    RANDOM,
    PASSWORD,
  ]);
  expect(
    getSecretValues(
      findSecretsInText(`env:\n  API_TOKEN: ${PASSWORD}\ndescription: Checks the token: expiry, scope\n`),
    ),
  ).toEqual([PASSWORD]);
});

it('returns the escaped and the decoded representation', () => {
  const [{ representations, span }] = findSecretsInText(String.raw`"\u00e9 https:\/\/me:caf\u00e9\u00261234@x.dev"`);
  expect(representations.map(({ value }) => value)).toEqual([String.raw`caf\u00e9\u00261234`, 'café&1234']);
  expect(span.file.text.slice(span.offset, span.offset + span.length)).toBe(representations[0].value);
});
