package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/org/diffbot/internal/filetest"
)

const widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.gadgets.acme.io},
  spec: {group: gadgets.acme.io, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, maximum: 5}}}}}}}]}}
`

func widget(label string, size int) string {
	return fmt.Sprintf("{apiVersion: gadgets.acme.io/v1, kind: Widget, metadata: {name: w, labels: {chart: %s}}, spec: {size: %d}}\n", label, size)
}

func chartWith(name, version, file, content string) string {
	return fmt.Sprintf("-- %[1]s-%[2]s/Chart.yaml --\n{apiVersion: v2, name: %[1]s, version: %[2]s}\n-- %[1]s-%[2]s/%[3]s --\n%[4]s", name, version, file, content)
}

// fleet is a case in which the chart shop goes from 1.0.0 to 1.0.1. The folders and releases do not tell their charts.
func fleet(host string, charts []string) Case {
	const root = `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec: {interval: 1h, path: ./%s, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`
	const release = `-- %s/apps/%[2]s/release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[2]s, namespace: flux-system}
spec: {interval: 1h, chart: {spec: {chart: %s, version: %s, sourceRef: {kind: HelmRepository, name: charts}}}}
`
	releases := fmt.Sprintf(release, "base", "shop", "shop", "1.0.0") + fmt.Sprintf(release, "head", "shop", "shop", "1.0.1")
	roots := fmt.Sprintf(root, "flux-system", "cluster") + fmt.Sprintf(root, "shop", "apps/shop")
	for i, chart := range charts {
		name := fmt.Sprint("app-", i)
		roots += fmt.Sprintf(root, name, "apps/"+name)
		releases += fmt.Sprintf(release, "both", name, chart, "1.0.0")
	}
	return Case{Archive: `-- want --
modes sandbox
repository
-- both/cluster/all.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1h, url: "https://example.com/acme/fleet", ref: {branch: main}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {interval: 1h, url: "http://` + host + `/charts"}
` + roots + releases}
}

// serveCounted publishes the charts of an archive. The function lists those that were downloaded.
func serveCounted(t *testing.T, archive string) (host string, downloaded func() []string) {
	charts := serveCharts(t)
	dir := t.TempDir()
	filetest.Write(t, dir, archive)
	charts.publish(t, dir)
	origin := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: charts.address})
	var mu sync.Mutex
	var names []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, isChart := strings.CutSuffix(path.Base(r.URL.Path), ".tgz"); isChart {
			mu.Lock()
			names = append(names, name)
			mu.Unlock()
		}
		origin.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Sorted(slices.Values(names))
	}
}

func TestTheSearchForACRDDownloadsLittle(t *testing.T) {
	runner := NewRunner(t)
	charts := []string{"one", "two", "gadgets-dashboard", "three", "gadget-operator", "four"}
	all := []string{"four-1.0.0", "gadget-operator-1.0.0", "gadgets-dashboard-1.0.0", "one-1.0.0", "three-1.0.0", "two-1.0.0"}
	asksForAPI := "---\n{{ if and (.Capabilities.APIVersions.Has \"autoscaling.k8s.io/v1\") .Values.scales }}\n" + settings + "{{ end }}\n"
	for name, c := range map[string]struct {
		holder, head string
		downloads    []string
		want         string
	}{
		"a chart named like the group": {"gadget-operator", widget("b", 9), []string{"gadget-operator-1.0.0"}, "rejected []"},
		"a chart of another name":      {"four", widget("b", 9), all, "rejected []"},
		"no chart":                     {"", widget("b", 9), all, "update [schema-unchecked]"},
		"only a label changes":         {"four", widget("b", 1), nil, "update []"},
		"an API that changes nothing":  {"four", widget("b", 1) + asksForAPI, nil, "update []"},
	} {
		t.Run(name, func(t *testing.T) {
			archive := chartWith("shop", "1.0.0", "templates/all.yaml", widget("a", 1)) + chartWith("shop", "1.0.1", "templates/all.yaml", c.head)
			for _, chart := range charts {
				if chart == c.holder {
					archive += chartWith(chart, "1.0.0", "crds/widgets.yaml", widgetCRD)
				} else {
					archive += chartWith(chart, "1.0.0", "templates/all.yaml", settings)
				}
			}
			host, downloaded := serveCounted(t, archive)
			result := runner.Diff(t, fleet(host, charts).Unpack(t))
			others := slices.DeleteFunc(downloaded(), func(chart string) bool { return strings.HasPrefix(chart, "shop-") })
			if !slices.Equal(others, c.downloads) {
				t.Errorf("it downloaded %v, want %v", others, c.downloads)
			}
			if got := verdictOn(result, "Widget"); got != c.want {
				t.Errorf("got %q, want %q in:\n%s", got, c.want, result.Stdout)
			}
		})
	}
}

// verdictOn returns the action and the notes of the first object of a kind.
func verdictOn(result Result, kind string) string {
	for _, target := range result.Report.Targets {
		for _, change := range target.Changes {
			if change.Kind != kind {
				continue
			}
			var codes []string
			for _, note := range change.Notes {
				codes = append(codes, note.Code)
			}
			return fmt.Sprint(change.Action, " ", codes)
		}
	}
	return ""
}
