/** Made-up values. Both ends are marked, so that a partly masked value is still detected. */
export const LEAK = /zq9|7xq/i;
const PASSWORD = 'Zq9mK4wp7Xq';
const KEY = 'Zq9aB3dE5fG7hJ9kL2mN4pR6sT8v7Xq';

let rowCount = 0;

/** In `table`, «P» is a password, «K» a key, and ＄ a dollar sign that the template does not interpolate. */
const parseTable = (table) =>
  table
    .trim()
    .split('\n')
    .map((line) => {
      // Each row has its own values, so that one row's mask cannot hide another's leak.
      const infix = `${100 + rowCount++}7Xq`;
      return line
        .replaceAll('«P»', PASSWORD.replace('7Xq', infix))
        .replaceAll('«K»', KEY.replace('7Xq', infix))
        .replaceAll('＄', '$');
    });

/** Commands that hold a credential, which `secret-in-rule` reports. */
export const REPORTED_COMMANDS = parseTable(String.raw`
PGPASSWORD='@«P»' psql
PGPASSWORD='$«P»' psql
PGPASSWORD='%«P»' psql
PGPASSWORD='/«P»' psql
PGPASSWORD='*«P»' psql
PGPASSWORD='-«P»' psql
PGPASSWORD='<«P»' psql
PGPASSWORD='{«P»' psql
PGPASSWORD='[«P»' psql
PGPASSWORD='#«P»' psql
PGPASSWORD='Zq9k*«P»' psql
PGPASSWORD='Zq9\(«P»\)' psql
PGPASSWORD='/Zq9/«P»' psql
PGPASSWORD=@«P» psql
PGPASSWORD="Zq9'«P»" psql
PGPASSWORD='Zq9"«P»' psql
PGPASSWORD='Zq9;&|«P»' psql
PGPASSWORD='Zq9 two «P»' psql
PGPASSWORD=Zq9\!«P» psql
PGPASSWORD=Zq9,«P» psql
PGPASSWORD=＄{PGPASSWORD:-«P»} psql
SSHPASS=«P» sshpass -e ssh host
DBPASS=«P» make
PASS=«P» make
DB_PASSWORD_PROD=«P» make
API_TOKEN2=«P» make
SECRET_KEY_BASE=«K» rails s
ENCRYPTION_KEY=«P» make
REDISCLI_AUTH=«P» redis-cli
AWS_SECRET_ACCESS_KEY=/Zq9/«K» aws s3 ls
export STRIPE_KEY=«K»
$env:API_TOKEN = "«P»"
setx API_TOKEN «P»
set -x API_TOKEN «P»
psql postgres://app:Zq9/«P»@db/app
psql postgres://app:@«P»@db/app
psql postgres://app:%40«P»@db/app
psql postgres://app:Zq9#«P»@db/app
psql "host=db user=app password=«P»"
git clone https://me@example.com:«P»@example.com/a.git
git clone https://oauth2:«K»@example.com/a.git
mongosh mongodb+srv://app:«P»@db.example.com/app
migrate -database app:«P»@tcp(db:3306)/app
app --dsn "Server=db;Uid=sa;Pwd=«P»;"
app --dsn "Server=db;User Id=sa;Password=«P»;"
app --dsn "AccountName=a;AccountKey=«K»==;EndpointSuffix=x"
app --dsn "Endpoint=sb://a/;SharedAccessKey=«K»="
app --url "jdbc:postgresql://db/app?user=a&password=«P»"
curl -d "{\"password\":\"«P»\"}" https://example.com
curl -d "{\"user\": \"a\", \"api_key\": \"«P»\"}" https://example.com
curl -d '{"pwd":"«P»"}' https://example.com
curl -d '{"clientSecret":"«P»"}' https://example.com
curl -d "user=a&pass=«P»" https://example.com
curl -F password=«P» https://example.com
curl -u «K»: https://example.com
curl -u "«K»:" https://example.com
curl -u «K»:X https://example.com
curl -u 'me:Zq9&«P»' https://example.com
curl --user me:@«P» https://example.com
curl --proxy-user me:«P» https://example.com
curl -H "Ocp-Apim-Subscription-Key: «K»" https://example.com
curl -H "apikey: «K»" https://example.com
curl -H "Authorization: Bearer /«K»" https://example.com
curl "https://example.com/a?sv=1&sig=«K»"
curl https://discordapp.com/api/webhooks/1234/«K»
curl https://hooks.slack.com/triggers/T01/«K»
curl https://a.webhook.office.com/webhookb2/«K»
http -a me:«P» example.com
wget --http-password=«P» example.com
gh secret set DEPLOY --body «P»
gh secret set DEPLOY -b "«P»"
echo -n «P» | gh secret set DEPLOY
echo "«P»" | npx wrangler secret put DEPLOY
printf '%s' «P» | docker login --password-stdin
gh auth login --with-token <<< «P»
echo root:«P» | chpasswd
az keyvault secret set --name a --value «P»
aws secretsmanager create-secret --name a --secret-string «P»
aws configure set aws_secret_access_key «K»
helm install a --set auth.password=«P»,auth.user=me
helm registry login example.com -u me -p «P»
oc login -u me -p «P»
npm config set //example.com/:_auth «P»
git config github.token «P»
ngrok config add-authtoken «K»
vault login «P»
mongodump -u me -p «P»
mysql -u root -p'@«P»'
mysql -e "CREATE USER a IDENTIFIED BY '«P»'"
psql -c "ALTER USER a WITH PASSWORD '«P»'"
redis-server --requirepass «P»
sshpass -p«P» ssh host
ldapsearch -D cn=a -w «P»
mosquitto_pub -u me -P «P»
unzip -P «P» a.zip
7z x -p«P» a.7z
htpasswd -b users me «P»
keytool -list -storepass «P»
openssl pkcs12 -passin pass:«P»
openssl enc -aes-256-cbc -k «P»
smbclient //host/a -U me%«P»
lftp -u me,«P» host
java -Ddb.password=«P» -jar a.jar
tool -password «P»
ConvertTo-SecureString "«P»" -AsPlainText
python -c "connect(password = '«P»')"
node -e "connect({password:'«P»'})"
echo machine example.com login me password «P»
echo "<password>«P»</password>"
run dp.pt.«K»
run pscale_pw_«K»
run glptt-«K»
run fm2_«K»/«K»==
run AGE-SECRET-KEY-1«K»
`);

/** Commands whose value may be a credential: it is masked, and not reported. */
export const MASKED_COMMANDS = parseTable(`
PGPASSWORD=$«P» psql
curl -H "X-Auth-Key: «P»" https://example.com
curl "https://example.com/?key=«P»"
aws ssm put-parameter --name a --value «P»
kubectl create secret generic a --from-literal=user=me --from-literal=db=«P»
curl -H "PRIVATE-TOKEN:«P»" https://example.com
DEPLOY_KEY=«P» make
TOKEN_GITHUB=«P» make
SSHPASS=zq9 sshpass -e ssh host
curl -b "theme=dark; sid=«P»" https://example.com
curl -H "Cookie: theme=dark; sid=«P»" https://example.com
claude mcp add a https://mcp.example.com/s/«K»/mcp
npx mcp-remote https://example.com/«K»/sse
`);

/** MCP server definitions that hold a credential. */
export const MCP_SERVERS = [
  { type: 'http', url: `https://example.com/api/s/${KEY}/stream` },
  { type: 'sse', url: `https://example.com/fc-${KEY}/v2/sse` },
  { type: 'http', url: 'https://example.com/00000zq9-1111-4222-8333-4444555557xq/a' },
  { type: 'http', url: `https://example.com/a?profile=${KEY}` },
  { type: 'http', url: `https://example.com/a?exaApiKey=${PASSWORD}` },
  { type: 'http', url: 'https://example.com/a', headers: { 'X-Custom': KEY } },
  { command: 'a', env: { DB_PASSWORD: `@${PASSWORD}` } },
  { command: 'a', env: { HEADERS: JSON.stringify({ Authorization: `Bearer ${PASSWORD}` }) } },
  { command: 'a', args: ['--pwd', PASSWORD] },
  { command: 'a', args: ['--config', JSON.stringify({ apiKey: PASSWORD })] },
];

/** Commands that resemble the above and hold no credential. */
export const HARMLESS_COMMANDS = parseTable(String.raw`
PGPASSWORD=$DB_PASSWORD psql
PGPASSWORD="$db_password" psql
PGPASSWORD="$S3_KEY_2" psql
PGPASSWORD="＄{DB_PASSWORD}" psql
PGPASSWORD=＄{DB_PASSWORD:-} psql
PGPASSWORD="$(cat /run/db1)" psql
PGPASSWORD=$1 psql
PGPASSWORD=%DB_PASSWORD% psql
PGPASSWORD=$env:DB_PASSWORD psql
PGPASSWORD={{password}} psql
PGPASSWORD="＄{{ secrets.DB1 }}" psql
PGPASSWORD=<your-password> psql
PGPASSWORD=[REDACTED] psql
PGPASSWORD=*** psql
PGPASSWORD=... psql
PGPASSWORD=op://vault/db/password psql
tool --token ••••••••••••
SSHPASS=$PASSWORD sshpass -e ssh host
PWD=/srv/app make
PRIVATE_KEY=$HOME/.ssh/id_ed25519 deploy
PRIVATE_KEY=/Users/me/id_ed25519 deploy
GOOGLE_APPLICATION_CREDENTIALS=./key1.json deploy
TOKEN_URL=https://example.com/oauth2 make
SECRET_NAME=Database2 make
BYPASS=always make
curl -F token=@token.txt https://example.com
curl -d "{\"password\":\"$PASSWORD\"}" https://example.com
curl -u $STRIPE: https://example.com
curl -u administrator: https://example.com
curl -H "X-API-Key: $API_KEY" https://example.com
curl http://localhost:5173/@vite/client
curl http://localhost:*/@vite/client
curl https://example.com/@scope/name@1.2.3
curl https://example.com/a/commit/3f9a3f9a3f9a3f9a3f9a3f9a3f9a3f9a3f9a3f9a
psql postgres://app:$PASSWORD@db/app
gh secret set DEPLOY --body "$VALUE"
gh secret set:*
gh secret list
gh pr create --body Release2024
kubectl create configmap a --from-literal=mode=Release2024
vault login -method=oidc
docker run -u 1000:1000 -p 8080:80 app
mkdir -p build2024
unzip -p a.zip Readme2024
git config user.name Somebody2
`);

/** Harmless commands that may be masked, and must not be reported. */
export const UNREPORTED_COMMANDS = parseTable(String.raw`
SORT_KEY=createdAt2 node a
S3_KEY=data/File1.csv make
CACHE_KEY=Build2024 make
curl "https://jira.example.com/a?key=PROJ-1234"
curl "localhost:3000/a?project_key=MyApp2024"
NEXT_PUBLIC_KEY=pk_test_123abc make
grep -E 'TOKEN=[A-Za-z0-9]+' .env
grep -E "API_KEY=[a-z0-9]{32}" .env
sed 's/PASSWORD=[^ ]*/PASSWORD=***/' .env
sed -E 's/(TOKEN=).*/\1***/' .env
PASS=$((PASS+1))
echo "PASS=$PASS FAIL=$FAIL"
echo "pass=$p1,fail=$f1"
ffmpeg -pass 2 -i a.mp4
TOKEN=$(curl -s localhost:3000 | jq -r .token)
TOKEN="$(cat a1)"
TOKEN=$token2024 make
AUTH_TOKEN=$Base64Token make
DISABLE_AUTH=true make
NEXT_AUTH=http://localhost:3000 make
tool --auth oauth2Flow
tool --credentials Service1.json
CREDENTIALS=Service1.json make
SSH_KEY=id_ed25519 make
SSH_KEY=MyServer2.pem make
PWD=/c/Users/me2 make
TOKEN_ADDRESS=0x5FbDB2315678afecb367f032d93F642f64180aa3 forge
TOKEN_MODEL=Llama3Large make
SECRET_VERSION=Release2 make
PASSWORD_HASH_ALGO=Argon2id make
echo $X | gh secret set A
gh secret set A --body "$(cat a1.txt)"
aws secretsmanager create-secret --secret-string file://Secret1.json
aws ssm put-parameter --name a --type String --value Release2024
kubectl create secret generic a --from-literal=username=Admin2024
docker build --secret id=npm,src=.npmrc .
unzip -p build/App2.apk Manifest1.xml
7z a -pp a.7z
curl -u "$A:$B" localhost
curl -u $CI_USER:$CI_PASS localhost
curl localhost:8080/a -d "url=http://a.com:80x" -d b@c.com
git clone ssh://git@example.com:Team1/repo@v1
npm i https://example.com:443/a@1
pip install git+ssh://git@github.com:Org2/repo.git@main
docker pull docker://node:20-Alpine@sha256:abc
python -c "print(f'token={token1}')"
python -c "a(api_key=os.getenv('KEY1'))"
python -c "sorted(a, sort_key='Column2024')"
curl -H "Idempotency-Key: Order2024" localhost
curl -H "X-Cache-Key: Order2024" localhost
node -e "console.log('Token:', t1)"
node -e "console.log('password: ' + p1)"
`);
