package predict_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/clustertest"
)

// tenApps are a Deployment and a ConfigMap each. pod goes into the spec of their pods.
func tenApps(pod string) string {
	var documents []string
	for i := range 10 {
		documents = append(documents, fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: app-%[1]d}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: app-%[1]d}, spec: {selector: {matchLabels: {a: b}},
 template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: a}], %[2]s}}}}
`, i, pod))
	}
	return strings.Join(documents, "---")
}

// runCounted also returns how many requests of each method went to each resource of the default namespace.
func runCounted(t *testing.T, base, head string) (string, map[string]int) {
	t.Helper()
	var mu sync.Mutex
	counts := map[string]int{}
	kubeconfig := theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, rest, found := strings.Cut(r.URL.Path, "/namespaces/default/"); found {
			resource, _, _ := strings.Cut(rest, "/")
			mu.Lock()
			counts[r.Method+" "+resource]++
			mu.Unlock()
		}
		next.ServeHTTP(w, r)
	})
	result := runTarget(t.Context(), newServers(t, kubeconfig), newTarget(t, diff.ModeLive, base, head))
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	return verdicts(result.Changes), counts
}

func TestLiveModeSendsFewRequests(t *testing.T) {
	deploy(t, clustertest.ServerSide, tenApps("hostname: old"))
	_, got := runCounted(t, tenApps("hostname: old"), tenApps("hostname: new"))
	want := map[string]int{
		"GET configmaps": 1, "GET deployments": 1, "GET resourcequotas": 1, "GET serviceaccounts": 1,
		"PATCH configmaps": 10, "PATCH deployments": 20, "POST pods": 10,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoPodWaitsForADefaultServiceAccount(t *testing.T) {
	base := tenApps("hostname: old")
	deploy(t, clustertest.ServerSide, base)
	if err := theCluster.Remove(t.Context(), schema.GroupResource{Resource: "serviceaccounts"}, "default/default"); err != nil {
		t.Fatal(err)
	}
	if err := theCluster.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	got, counts := runCounted(t, base, tenApps("hostname: new"))
	if counts["POST pods"] != 0 || strings.Count(got, "update Deployment") != 10 || strings.Contains(got, "pods-refused") {
		t.Errorf("after %v, got:\n%s", counts, got)
	}
	// The base's pods, which are tried after a refusal, run as the default one.
	got, counts = runCounted(t, base, tenApps("serviceAccountName: missing"))
	if counts["POST pods"] != 10 || strings.Count(got, "pods-refused") != 10 {
		t.Errorf("after %v, got:\n%s", counts, got)
	}
}
