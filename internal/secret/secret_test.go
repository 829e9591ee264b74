package secret

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/org/diffbot/diff/field"
)

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return fields
}

// In the cases, «this» is what must be hidden, and all else must stay.
var unmark = strings.NewReplacer("«", "", "»", "")

func hideMarked(text string) string {
	for {
		before, rest, found := strings.Cut(text, "«")
		if !found {
			return text
		}
		_, after, _ := strings.Cut(rest, "»")
		text = before + Hidden + after
	}
}

func checkObject(t *testing.T, m *Masker, marked string) {
	t.Helper()
	got := parse(t, unmark.Replace(marked))
	m.Hide(got, nil)
	if want := parse(t, hideMarked(marked)); !reflect.DeepEqual(Label(got, Hidden), any(want)) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func TestValuesUnderSecretNames(t *testing.T) {
	for _, marked := range []string{
		`auth: {username: app, password: «app», postgresPassword: «123456», rootPassword2: «x y», passwordHash: «$2a$10$abc»}`,
		`{token: «abc», bearerToken: «abc», apiKey: «abc», clientSecret: «abc», AWS_SECRET_ACCESS_KEY: «abc», PGPASSWORD: «abc»}`,
		`{secretKey: «wJalr9XUtnFEMI», secret: «3f2a1c9e77», password: {value: «abc»}, passwords: [«a», «b»]}`,
		`env: [{name: DB_PASS, value: «abc»}, {name: DB_USER, value: abc}, {name: SECRET_KEY, value: «abc»}]`,
		`patch: [{op: add, path: /spec/values/password, value: «abc»}]`,
		`headers: [{name: Authorization, value: Bearer «abc»}]`,
		`args: [--user, app, --password, «abc», --token, --verbose, "--api-key=«a b»", --password-file=/run/p]`,
		`password: "«${PASSWORD:=abc}»"`,
		`{password: «$ABC_9», pass: «Summer(2024)», integrationKey: «19d41c07e2», httpHeaderValue1: Bearer «1f3a9c», httpHeaderValue2: team-a}`,
		`existingSecretKeys: {password: admin-password, token: «x9Kq27Lm»}`,
		`{accessKey: shop-postgres, storageAccessKey: «x9Kq27Lm», secretAccessKey: «shop-db», share_token: Shared File Token}`,
		`{REFRESH_TOKEN: 10d, secretKey: clientID, s3AccessKey: S3_PASSWORD, data: [{secretKey: console123, remoteRef: {key: a}}]}`,
		`{kind: Secret, metadata: {labels: {argocd.argoproj.io/secret-type: cluster}}, stringData: {name: eu-1, project: shop, config: «a»}}`,

		`{secretName: db, existingSecret: Db9x77Qa, passwordKey: password, tokenPath: /var/run/token, existingSecretPasswordKey: pw}`,
		`{secret: db-login, tlsSecret: shop/tls-2024, secretKey: DB_PASSWORD, pullSecret: login-7g2k9h5m4c, credentials: oauth2-proxy}`,
		`{automountServiceAccountToken: false, usePassword: "true", password: "", token: null, maxToken: 4096, bypass: all}`,
		`{password: "${DB_PASSWORD}", token: $(TOKEN), apiKey: "{{ .Values.key }}", clientSecret: $oidc.clientSecret, pwd: /app}`,
		`env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]`,
		`{secret: ibm-s390x-key, id-token: write, clientSecret: "$${client-secret}", credentials: "system:\n  id: ci\n"}`,
		`{kind: CustomResourceDefinition, description: "password: the user's", password: string}`,
	} {
		checkObject(t, &Masker{}, marked)
	}
}

func TestSecretsInText(t *testing.T) {
	for _, marked := range []string{
		"postgres://app:«p@ss»@db:5432/app?sslmode=require",
		"redis://:«abc»@cache, amqp://app:«a/b»@queue and app:«abc»@tcp(db)/app",
		"https://«0123456789abcdef0123»@example.com/a.git?ref=main&access_token=«abc»&sig=«def»&depth=1",
		"Server=db;User Id=app;Password=«abc»;Pooling=true",
		"host=db password=«abc» sslmode=require",
		"-----BEGIN RSA PRIVATE KEY-----\n«MIIEow\nIBAAKC==»\n-----END RSA PRIVATE KEY-----\n-----BEGIN CERTIFICATE-----\nMIIC\n",
		"-----BEGIN PRIVATE KEY-----\n«MIIEow\nIBAAKC»",
		"«LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JSUVvdwo=»",
		"auth:\n  user: app\n  password: «two words» # why\n  token: \"«a\\\"b»\"\n  apiKey: '«abc»'\r\nport: 1\n",
		"password: |\n  «one\n  two»\nuser: app\n",
		"env:\n- name: PASSWORD\n  value: «abc»\n- name: USER\n  value: abc\n- {name: TOKEN, value: «abc»}\n",
		`{"user":"app","password":"«abc»","inner":"{\"token\":\"«def»\"}"}`,
		"[db]\nuser = app\npassword = «abc»\nspring.datasource.password=«a b»\nexport TOKEN=«abc»\nrequirepass «abc»\n",
		"<user>app</user><password>«abc»</password>",
		"mysql --user app --password «abc» --host db && curl -H 'Authorization: Bearer «abc»' --token=«abc» \\\n",
		"DB_PASSWORD_PROD=«abc»\ncurl -s -u admin:«abc» http://web\nmysql -uroot -p«abc» shop\nconst token = '«abc»';\n",
		"ghp_«" + strings.Repeat("a1", 18) + "» and glpat-«" + strings.Repeat("a1", 10) + "»",
		"dop_v1_«" + strings.Repeat("a1", 32) + "», sk_live_«" + strings.Repeat("a1", 12) + "», Bearer «" + strings.Repeat("a1", 9) + "»",
		"admin:$2a$10$«" + strings.Repeat("a", 53) + "»",
		"a: 1\nextra:\n- stringData:\n    one: «x»\n    two: |\n      «y\n      z»\n  kind: Secret\n- kind: ConfigMap\n  data:\n    b: c\npassword: «abc»\n",
		"kind: Secret\n{{- if .a }}\ndata: «{a: eA==}»\n{{- end }}\n---\nkind: ConfigMap\ndata:\n  b: c\n",
		`«{"kind": "Secret", "data": {"a": "eA=="}}»`,
		"auth:\n  secretKeys:\n    # The key.\n    user: name\n    password: db-password\n  password: «db-login»\n",

		"data: {size: 1Gi}\nrefs:\n- {kind: Secret, name: tls}\n- kind: Secret\n  name: ca\nA Bearer authentication is needed.",
		"https://example.com:8443/a@v1 oci://example.com/app:1@sha256:abc ssh://git@example.com/a db://app:${PASSWORD}@db",
		"password: ${PASSWORD}\ntoken: {{ .Values.token | quote }}\nsecret:\n  secretName: db\nproxy_pass http://web;\n",
		"TOKEN=$(cat /run/token)\ncurl -H \"Authorization: Bearer $TOKEN\" --password \"$PASSWORD\"\ntoken = read_token()\n",
		"const token = auth.accessToken;\nTOKEN=$(curl -sS \\\n  http://vault)\ncurl -u \"a:$PASSWORD\" x\nmysql -p\"${PASSWORD}\" -P 3306\n",
		"Could not refresh the token: ask an admin. The password is wrong, if token == other.",
	} {
		fields := map[string]any{"text": unmark.Replace(marked)}
		(&Masker{}).Hide(fields, nil)
		if got, want := Label(fields["text"], Hidden), hideMarked(marked); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestAValueThatIsHiddenElsewhere(t *testing.T) {
	var all Set
	const login = `{kind: Secret, metadata: {name: login, namespace: shop-production}, data: {a: S3Y5LWJhc2U2NA==}, stringData: {
		user: postgres, port: "5432", app: web-frontend, namespace: shop-production, b: "Zq7&plain",
		region: us-east-1, url: "https://git.example.com/acme/fleet.git", hook: "https://example.com/T0A1/b7Xk", image: example.com/web,
		values.yaml: "pullPolicy: IfNotPresent\nlicense: Lic-4711-x\n", config: '{"inner": "Js0n-value"}'}}`
	original := parse(t, login)
	all.Learn(original, nil)
	all.Learn(parse(t, `{kind: Service, metadata: {name: web-frontend}, spec: {token: T0ken-here}}`), nil)
	if !reflect.DeepEqual(original, parse(t, login)) {
		t.Error("Learn changed the object")
	}
	for _, marked := range []string{
		`{a: «Kv9-base64», b: "x «Zq7&plain» y", c: «Lic-4711-x», d: «Js0n-value», e: [-t«T0ken-here»]}`,
		`{base64: «WnE3JnBsYWlu», within: «dXNlcjpacTcmcGxhaW4=», query: "a=«Zq7%26plain»", upper: «LIC-4711-X»}`,
		`{region: us-east-1, repoURL: "https://git.example.com/acme/fleet.git", hook: "«https://example.com/T0A1/b7Xk»"}`,
		`{user: postgres, port: 5432, app: web-frontend, host: db.shop-production.svc, image: "example.com/web:1", policy: IfNotPresent}`,
	} {
		checkObject(t, all.Masker(), marked)
	}
	keyed := parse(t, `{data: {Lic-4711-x: a, other: b}}`)
	all.Masker().Hide(keyed, nil)
	if got := fmt.Sprint(Label(keyed, Hidden)); got != "map[data:map[(hidden keys):(hidden) other:b]]" {
		t.Errorf("got %s", got)
	}
	const message = `"«Lic-4711-x»" is not valid for postgres in shop-production`
	for _, scrub := range []func(string) string{all.Scrub, all.Masker().Scrub} {
		if got := scrub(unmark.Replace(message)); got != hideMarked(message) {
			t.Errorf("got %s", got)
		}
	}
}

func TestASecretsAddressesAreNotHiddenElsewhere(t *testing.T) {
	var all Set
	all.Learn(parse(t, `{kind: Secret, stringData: {S3_BUCKET: shop-uploads-eu, password: correct-horse-battery,
		config: "path: /metrics\nendpoint: s3.shop.svc.cluster.local:8333\ntoken: tuna-fish-sandwich\n"}}`), nil)
	checkObject(t, all.Masker(), `{a: shop-uploads-eu, b: argocd/metrics-server, c: "s3.shop.svc.cluster.local:8333",
		d: «correct-horse-battery», e: «tuna-fish-sandwich»}`)
}

func TestASecretsMarkupIsNotHiddenElsewhere(t *testing.T) {
	var all Set
	all.Learn(parse(t, `{kind: Secret, stringData: {keys: "[production-keys]\n<key-material>\n-----SECTION-----\nKv9-Zq7x81b\n"}}`), nil)
	checkObject(t, all.Masker(), `{a: "[production-keys]", b: <key-material>, c: "-----SECTION-----", d: «Kv9-Zq7x81b»}`)
}

func TestEveryValueOfADecryptedFileIsHidden(t *testing.T) {
	var all Set
	all.AddDecrypted(Decrypted{Versions: map[string][]string{"a": {"db: {pin: 42, host: db.internal.example}\n", "CODE=ab\n", "\xff\xfe\x00key"}}})
	checkObject(t, all.Masker(), `{binaryData: {store: "«//4A\na2V5\n»", other: //4A}}`)
	checkObject(t, all.Masker(), `{a: "tcp://«db.internal.example»:1", CODE: «ab», other: ab, pin: «42», file: "«CODE=ab»", port: 42}`)
	checkObject(t, all.Masker(), `{image: "«db.internal.example»/w:1", repository: "«db.internal.example»/w"}`)
}

func TestAShortDecryptedValueIsHiddenEverywhereUnlessAPlainFileHasIt(t *testing.T) {
	const file = "{pin: 4711, size: 7, colour: Ruby, user: app, cpu: 100, debug: 'off', op: add, literals: [TAG=1.2.3]}"
	private := PrivateIn(file, func() string { return "name: app-web\ncpu: 100m\ndigest: sha256:00000a4711b00000000" })
	if got := fmt.Sprint(private); got != "[1.2.3 4711 7 ruby]" {
		t.Errorf("got %s", got)
	}
	var all Set
	all.AddDecrypted(Decrypted{Versions: map[string][]string{"a": {file}}, Private: private})
	checkObject(t, all.Masker(), `{a: pin-«4711», b: «4711», c: «7»Gi, d: «ruby».example, image: "web:v«1.2.3»", user: «app»}`)
	checkObject(t, all.Masker(), `{a: app-web, b: 100, c: 47110, d: rubygems, e: 00000a7b00000000, f: "off"}`)
	if got := all.Scrub(`Invalid value: "pin-4711"`); got != `Invalid value: "pin-(hidden)"` {
		t.Errorf("got %s", got)
	}
}

func TestATemplatesErrorLosesItsData(t *testing.T) {
	values := parse(t, `{db: {passwords: pw12}, env: {PAYMENTS: Zq7-payments}, type: NodePort}`)
	for message, want := range map[string]string{
		`range can't iterate over pw12`:                     `range can't iterate over (hidden)`,
		`NodePort needs no Zq7-payments`:                    `NodePort needs no (hidden)`,
		`cannot parse template "a: \"b\"": no function "c"`: `cannot parse template: no function "c"`,
		`can't compare map[a:b c:d] with 1`:                 `can't compare a map with 1`,
	} {
		if got := ScrubTemplateError(message, values); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestValuesThatAChartMayPutIntoASecret(t *testing.T) {
	values := parse(t, `{licence: Zq7-x81b, key: oidc.clientID, featureGates: [CPUManager], resourceName: example.com/GM200GL_M40}`)
	if got := fmt.Sprint(Suspected(values)); got != "[Zq7-x81b]" {
		t.Errorf("got %s", got)
	}
}

func TestScrub(t *testing.T) {
	for _, marked := range []string{
		`msg=fetched url="https://app:«abc»@example.com/chart.tgz?token=«abc»" took=1s`,
		`Invalid value: {"args":["--password=«abc»"],"token":"«abc»"}: field is immutable`,
		`cannot get https://example.com/a?private_token= because it is gone`,
		`spec.token: Required value; env[name=PASSWORD].value: Invalid; cannot get the token: timeout; use --token or log in`,
	} {
		got := Scrub(unmark.Replace(marked))
		if want := hideMarked(marked); got != want || Scrub(got) != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestAMessageAboutASecretLosesEvenShortValues(t *testing.T) {
	var m Masker
	m.Hide(parse(t, `{kind: Secret, metadata: {name: s}, stringData: {a: pin}}`), nil)
	if got := m.Scrub("pin pin, spinning"); got != "(hidden) (hidden), spinning" {
		t.Errorf("got %s", got)
	}
}

func TestADiffShowsThatAHiddenValueChanged(t *testing.T) {
	for _, c := range [][3]string{
		{`password: a`, `password: a`, ""},
		{`password: a`, `password: b`, "-password: (hidden, old value)\n+password: (hidden, new value)\n"},
		{`{}`, `password: b`, "+password: (hidden)\n"},
		{`url: db://a:x@one`, `url: db://b:x@two`, "-url: db://a:(hidden)@one\n+url: db://b:(hidden)@two\n"},
		{`args: [--token=a, --password=a]`, `args: [--token=a, --password=b]`,
			" args:\n - --token=(hidden)\n-- --password=(hidden, old value)\n+- --password=(hidden, new value)\n"},
		{`c: "token: a\nport: 1\n"`, `c: "token: a\nport: 2\n"`, " c: |\n   token: (hidden)\n-  port: 1\n+  port: 2\n"},
		{`c: "token: a\npass: b\n"`, `c: "token: b\npass: a\n"`,
			" c: |\n-  token: (hidden, old value)\n-  pass: (hidden, old value)\n+  token: (hidden, new value)\n+  pass: (hidden, new value)\n"},
	} {
		var m Masker
		before, after := parse(t, c[0]), parse(t, c[1])
		m.Hide(before, nil)
		m.Hide(after, nil)
		differences := field.Compare(before, after)
		for i, d := range differences {
			differences[i].Before, differences[i].After = LabelPair(d.Before, d.After)
		}
		if _, got, _ := strings.Cut(field.Hunks(differences), "@@\n"); got != c[2] {
			t.Errorf("%s to %s gives:\n%s\nwant:\n%s", c[0], c[1], got, c[2])
		}
	}
}

func BenchmarkKeysOfOneSecret(b *testing.B) {
	for _, keys := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			data := map[string]any{}
			for i := range keys {
				data[fmt.Sprint("key-", i)] = fmt.Sprint("the value of key ", i)
			}
			fields := map[string]any{"kind": "Secret", "stringData": data}
			for b.Loop() {
				var all Set
				all.Learn(fields, nil)
				all.Masker().Hide(clone(fields).(map[string]any), nil)
			}
		})
	}
}
