package routine

import (
	"testing"

	"sigs.k8s.io/yaml"
)

func edit(t *testing.T, before, after string) Edit {
	t.Helper()
	var sides [2]map[string]any
	for i, text := range []string{before, after} {
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &sides[i]); err != nil {
			t.Fatal(err)
		}
	}
	return NewEdit(sides[0], sides[1])
}

func TestExplains(t *testing.T) {
	const crd = "kind: CustomResourceDefinition, "
	versions := Versions{}.With(Bump{Image, "web", "v1.2.3", "v1.2.4"}, Bump{Image, "db", "1", "2"})
	for _, c := range []struct {
		before, after string
		want          bool
	}{
		{`image: "web:1"`, `image: "web:1@sha256:ab"`, true},
		{`image: "localhost:5000/web:1"`, `image: "localhost:5000/web:2"`, true},
		{`image: "web:1"`, `image: "other:1"`, false},
		{`image: "web:1@sha256:ab"`, `image: "web:1"`, false},
		{`image: "db:17.2"`, `image: "db:15.1"`, false},
		{`image: "db:17.2"`, `image: "db:17.1"`, true},
		{`image: "db:16.2"`, `image: "db:latest"`, false},
		{`image: "db:16.2"`, `image: db`, false},
		{`env: [{name: A, value: "api.example.com/models:stable"}]`, `env: [{name: A, value: "api.example.com/models:canary"}]`, false},
		{`env: [{name: A, value: "db.example.com/orders:5432"}]`, `env: [{name: A, value: "db.example.com/orders:6543"}]`, false},
		{`annotations: {hash-policy: source-ip}`, `annotations: {hash-policy: round-robin}`, false},
		{`imageName: "example.com/db:16.1"`, `imageName: "example.com/db:16.2"`, true},
		{`image: {repository: web, tag: a}`, `image: {repository: web, tag: b}`, true},
		{`image: {repository: web, tag: a}`, `image: {repository: web}`, false},
		{`image: {repository: web, tag: a}`, `image: {repository: other, tag: a}`, false},
		{`vlan: {tag: 10}`, `vlan: {tag: 20}`, false},
		{`images: ["web=example.com/web:3.0"]`, `images: ["web=example.com/web:3.1"]`, true},
		{`spec: {chart: web, version: 3.0.0}`, `spec: {chart: web, version: 3.0.1}`, true},
		{`spec: {version: 3.0.0}`, `spec: {version: 3.0.1}`, false},
		{`kind: OCIRepository, spec: {ref: {tag: 3.0.0}}`, `kind: OCIRepository, spec: {ref: {tag: 3.0.1}}`, true},
		{`labels: {helm.sh/chart: a-3.0.0}`, `labels: {helm.sh/chart: a-3.0.1}`, true},
		{`labels: {helm.sh/chart: a-3.0.0}`, `labels: {helm.sh/chart: b-3.0.1}`, false},
		{`labels: {app.kubernetes.io/version: "7"}`, `labels: {app.kubernetes.io/version: "8"}`, true},
		{`labels: {version: v1}`, `labels: {version: v2}`, false},
		{`selector: {version: 1.2.3}`, `selector: {version: 1.2.4}`, false},
		{`annotations: {checksum/config: 0123abcd}`, `annotations: {checksum/config: 4567abcd}`, true},
		{`annotations: {upstream-hash-by: $remote_addr}`, `annotations: {upstream-hash-by: $request_uri}`, false},
		{`env: [{name: V, value: app/v1.2.3}]`, `env: [{name: V, value: app/v1.2.4}]`, true},
		{`env: [{name: V, value: 1.2.3 a}]`, `env: [{name: V, value: 1.2.4 b}]`, false},
		{`env: [{name: IP, value: 10.1.2.3}]`, `env: [{name: IP, value: 10.1.2.4}]`, false},
		{`args: [--workers=1]`, `args: [--workers=2]`, false},
		{`args: [--version=1.2.3]`, `args: [--version=1.2.4]`, true},
		{`args: [--version=1.2.3]`, `args: [--version=1.2.4, --open]`, false},
		{`args: ["--helper=example.com/helper:5.0"]`, `args: ["--helper=example.com/helper:5.1"]`, true},
		{`args: ["--db=db.example.com:5432"]`, `args: ["--db=db.example.com:5433"]`, false},
		{`hostPath: {path: /data/1.2.3}`, `hostPath: {path: /data/1.2.4}`, false},
		{crd + `properties: {default: {description: a}}`, crd + `properties: {default: {description: b}}`, true},
		{crd + `default: {description: a}`, crd + `default: {description: b}`, false},
		{crd + `properties: {a: {}, description: {type: string}}`, crd + `properties: {a: {}}`, false},
		{crd + `metadata: {annotations: {gen/version: a}}`, crd + `metadata: {annotations: {gen/version: b}}`, true},
		{`description: a`, `description: b`, false},
	} {
		e := edit(t, c.before, c.after)
		if got := versions.Explains(e, e.Differences[0], true); got != c.want {
			t.Errorf("%s to %s is routine: %t", c.before, c.after, got)
		}
	}
}

func TestAChecksumNeedsABump(t *testing.T) {
	e := edit(t, `annotations: {checksum/config: 0123abcd}`, `annotations: {checksum/config: 4567abcd}`)
	if (Versions{}).Explains(e, e.Differences[0], false) {
		t.Error("it is routine, though no version changes")
	}
}

func TestAShortVersionDoesNotExplainAnotherTarget(t *testing.T) {
	versions := Versions{}.With(Bump{Image, "web", "1.2", "1.3"})
	for key, want := range map[string]bool{"PRICE_FACTOR": false, "WEB_VERSION": true} {
		e := edit(t, `kind: ConfigMap, data: {`+key+`: "1.2"}`, `kind: ConfigMap, data: {`+key+`: "1.3"}`)
		if got := versions.Explains(e, e.Differences[0], false); got != want {
			t.Errorf("%s is routine: %t", key, got)
		}
	}
}

func TestIsMajor(t *testing.T) {
	for versions, want := range map[change]bool{
		{"1.9.0", "2.0.0"}: true, {"v0.9", "v1.0@sha256:ab"}: true, {"16-alpine3.19", "17-alpine3.20"}: true, {"16", "17"}: true,
		{"9.x", "10.x"}: true, {"1.0.0", "1.1.0"}: false, {"2.0.0", "1.0.0"}: false, {"2025.12.1", "2026.1.0"}: false,
		{"24.04", "26.04"}: false, {"1041", "1042"}: false, {"build-7", "build-8"}: false, {"7-abc123", "8-fed456"}: false,
		{"1a2b3c4", "2a2b3c4"}: false, {"latest", "2.0"}: false, {"pg16", "pg17"}: true, {"pg16.4-ts2.17", "pg17.2-ts2.17"}: true,
		{"16-alpine", "17-bookworm"}: true, {"r7", "r8"}: false,
	} {
		if got := IsMajor(versions.from, versions.to); got != want {
			t.Errorf("%s to %s is major: %t", versions.from, versions.to, got)
		}
	}
}
