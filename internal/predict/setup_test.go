package predict_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/predict"
)

// One server plays the user's cluster and another is the sandbox, for all tests in turn.
var (
	theCluster *clustertest.Cluster
	theSandbox predict.Server
)

type kept struct{ predict.Server }

func (kept) Stop() {}

func TestMain(m *testing.M) {
	ctx := context.Background()
	var err error
	theCluster, err = clustertest.Start(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer theCluster.Stop()
	theSandbox, err = clustertest.Sandboxes.Start(ctx, "1.37")
	if err != nil {
		log.Panic(err)
	}
	defer theSandbox.Stop()
	m.Run()
}

// newServers returns servers with the shared sandbox, emptied.
func newServers(t *testing.T, kubeconfig []byte) *predict.Servers {
	t.Helper()
	return &predict.Servers{Kubeconfig: cluster.Kubeconfig{Content: kubeconfig}, Sandboxes: predict.Sandboxes{
		Versions: []string{"1.37"},
		Start: func(ctx context.Context, _ string) (predict.Server, error) {
			return kept{theSandbox}, empty(ctx, theSandbox)
		},
	}}
}

// empty also removes CRDs, which Reset keeps.
func empty(ctx context.Context, server predict.Server) error {
	client, err := dynamic.NewForConfig(server.Config())
	if err != nil {
		return err
	}
	resource := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	crds, err := client.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, crd := range crds.Items {
		if err := server.Remove(ctx, resource.GroupResource(), crd.GetName()); err != nil {
			return err
		}
	}
	if err := server.Reset(ctx); err != nil {
		return err
	}
	// Discovery follows a little later.
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		kinds, _, err := cluster.Discover(ctx, server.Config())
		return !slices.ContainsFunc(crds.Items, func(crd manifest.Object) bool {
			_, served := kinds.Lookup(manifest.Defined(&crd))
			return served
		}), err
	})
}

// deploy empties the cluster and applies manifests to it.
func deploy(t *testing.T, strategy apply.Strategy, manifests string) {
	t.Helper()
	if err := empty(t.Context(), theCluster.Server); err != nil {
		t.Fatal(err)
	}
	applyMore(t, strategy, manifests)
}

func applyMore(t *testing.T, strategy apply.Strategy, manifests string) {
	t.Helper()
	if err := theCluster.Apply(t.Context(), strategy, clustertest.Objects(t, manifests)...); err != nil {
		t.Fatal(err)
	}
}

// watched returns a kubeconfig that fails the test on any request that the mode must not send.
func watched(t *testing.T, modeName string) []byte {
	t.Helper()
	return theCluster.Behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		dryRun := r.URL.Query().Get("dryRun") == "All"
		if r.Method == http.MethodDelete {
			body, _ := io.ReadAll(r.Body)
			r.Body, dryRun = io.NopCloser(bytes.NewReader(body)), bytes.Contains(body, []byte(`"dryRun":["All"]`))
		}
		if modeName == diff.ModeSandbox || r.Method != http.MethodGet && (modeName == diff.ModeMirror || !dryRun) {
			t.Errorf("%s mode sent %s %s", modeName, r.Method, r.URL)
		}
		next.ServeHTTP(w, r)
	})
}

// verdicts prints changes as "action Kind name note...", a line each.
func verdicts(changes []diff.Change) string {
	var lines []string
	for _, change := range changes {
		var codes []string
		for _, note := range change.Notes {
			codes = append(codes, note.Code)
		}
		slices.Sort(codes)
		lines = append(lines, strings.Join(append([]string{string(change.Action), change.Kind, change.Name}, slices.Compact(codes)...), " "))
	}
	return strings.Join(lines, "\n")
}

// text returns all that a result would show.
func text(result result) string {
	var out strings.Builder
	for _, change := range result.Changes {
		rest, _ := json.Marshal([]any{change.Fields, change.Images, change.Charts})
		fmt.Fprintln(&out, change.Diff, strings.Join(change.Reasons, "\n"), change.Notes, string(rest))
	}
	fmt.Fprintln(&out, result.Remarks, result.Err)
	return out.String()
}
