package discover_test

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
)

const goInto = "These changed files go into "

func TestValuesThatAWorkflowGivesToHelm(t *testing.T) {
	const warning = goInto + "a Helm release that .github/workflows/deploy.yml installs"
	for script, want := range map[string][]string{
		"helm upgrade --install shop web --repo https://me:CANARY@example.com --version 1.0.0 -n shop -f deploy/prod.yaml": {warning +
			`…[{chart: web, name: shop, namespace: shop, repository: "https://example.com", version: "1.0.0", valueFiles: [deploy/prod.yaml]}]`},
		"helm repo add acme https://example.com\nhelm upgrade -i --wait shop acme/web \\\n  --timeout 5m --values=./deploy/prod.yaml": {warning +
			`…[{chart: web, name: shop, repository: "https://example.com", valueFiles: [deploy/prod.yaml]}]`},
		"helm install shop oci://example.com/charts/web -f 'deploy/prod.yaml'": {warning + `…chart: web, name: shop, repository: "oci://example.com/charts"`},
		"helm upgrade shop ./charts/web -f deploy/prod.yaml":                   {warning + `…chart: charts/web, name: shop, valueFiles: ["../../deploy/prod.yaml"]`},
		"helm upgrade shop acme/web -f deploy/${{ matrix.stage }}.yaml":        {warning + ", which diffbot does not render…deploy/prod.yaml"},
		"cd deploy && helm upgrade shop acme/web -f prod.yaml":                 {warning + ", which diffbot does not render…deploy/prod.yaml"},

		"helm template shop acme/web -f deploy/prod.yaml":            nil,
		"helm upgrade --dry-run shop acme/web -f deploy/prod.yaml":   nil,
		"# helm upgrade shop acme/web -f deploy/prod.yaml":           nil,
		"helm upgrade shop acme/web -f deploy/test.yaml -f $MORE":    nil,
		"helm upgrade shop acme/web && rm -f deploy/prod.yaml; helm": nil,
	} {
		workflow := "jobs:\n  deploy:\n    steps:\n    - run: |\n        " + strings.ReplaceAll(script, "\n", "\n        ")
		base := filetest.FS(webChart + "-- deploy/prod.yaml --\nsize: 2\n-- .github/workflows/deploy.yml --\n" + workflow)
		check(t, script, told(t, repository(base, edited(base, "-- deploy/prod.yaml --\nsize: 3"))), want...)
	}
}

func TestTheSuggestedEntryEndsTheWarning(t *testing.T) {
	checkEdits(t, webChart+`
-- .gitlab-ci.yml --
deploy: {script: [helm upgrade shop charts/web -n shop -f deploy/prod.yaml]}
-- .diffbot.yaml --
releases: [{name: "shop", namespace: "shop", chart: "charts/web", valueFiles: ["../../deploy/prod.yaml"]}]
-- deploy/prod.yaml --
size: 2
`, map[string]edit{"values": {"-- deploy/prod.yaml --\nsize: 3", []string{"charts/web edits ConfigMap shop/shop"}}})
}

func TestFleetBundles(t *testing.T) {
	const warning = goInto + "the Fleet bundle of shop/fleet.yaml"
	checkEdits(t, `
-- shop/fleet.yaml --
defaultNamespace: shop
helm: {repo: "https://example.com", chart: web, releaseName: shop, valuesFiles: [live.yaml]}
targetCustomizations: [{helm: {valuesFiles: [../shared/edge.yaml]}}]
-- shop/live.yaml --
size: 1
-- ships/fleet.yaml --
ships: 1
`, map[string]edit{
		"values":                    {"-- shop/live.yaml --\nsize: 2", []string{warning + `…chart: web, name: shop, namespace: shop, repository: "https://example.com", valueFiles: [shop/live.yaml]`}},
		"values for some clusters":  {"-- shared/edge.yaml --\nsize: 2", []string{warning + ", which…shared/edge.yaml"}},
		"its settings":              {"-- shop/fleet.yaml --\nhelm: {chart: other}", []string{warning + ", which…shop/fleet.yaml"}},
		"it is removed":             {"-- rm shop --", []string{warning}},
		"its documentation":         {"-- shop/README.md --\nnew", nil},
		"another file of that name": {"-- ships/fleet.yaml --\nships: 2", nil},
	})
}

func TestTankaEnvironments(t *testing.T) {
	const warning = goInto + "the Tanka environment tanka/environments/prod…"
	checkEdits(t, `
-- tanka/jsonnetfile.json --
{}
-- tanka/environments/prod/main.jsonnet --
import "shop.libsonnet"
-- tanka/lib/shop.libsonnet --
{}
`, map[string]edit{
		"a library":     {"-- tanka/lib/shop.libsonnet --\n{a: 1}", []string{warning + "tanka/lib/shop.libsonnet"}},
		"its spec":      {"-- tanka/environments/prod/spec.json --\n{}", []string{warning + "spec.json"}},
		"the lock":      {"-- tanka/jsonnetfile.lock.json --\n{}", []string{warning + "jsonnetfile.lock.json"}},
		"other Jsonnet": {"-- dashboards/main.jsonnet --\n{}", nil},
	})
}
