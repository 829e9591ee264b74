package clustertest

import (
	"context"
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/sandbox"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/predict"
)

// SharedSandboxes keeps one server of each version until the test ends, and empties it between runs.
// The runs must follow one another.
func SharedSandboxes(t testing.TB) predict.Sandboxes {
	var servers once.Map[string, *Cluster]
	start := func(_ context.Context, version string) (predict.Server, error) {
		server, err := servers.Get(version, func() (*Cluster, error) {
			started, err := startVersion(t.Context(), version)
			if err == nil {
				t.Cleanup(started.Stop)
			}
			return started, err
		})
		if err != nil {
			return nil, err
		}
		return lent{server.Server}, server.Empty(t.Context())
	}
	return predict.Sandboxes{Versions: sandbox.Versions, Start: start}
}

// A lent server goes on running when its borrower is done.
type lent struct{ *sandbox.Server }

func (lent) Stop() {}

// Empty returns the cluster to how it started, without its CRDs too.
func (c *Cluster) Empty(ctx context.Context) error {
	resource := schema.GroupVersionResource{Group: manifest.CRD.Group, Version: "v1", Resource: "customresourcedefinitions"}
	crds, err := c.Client.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, crd := range crds.Items {
		err = errors.Join(err, c.Remove(ctx, resource.GroupResource(), crd.GetName()))
	}
	if err := errors.Join(err, c.Reset(ctx)); err != nil {
		return err
	}
	c.kinds = c.builtIn
	// Discovery forgets a kind a moment after its CRD has gone.
	return wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		kinds, _, err := cluster.Discover(ctx, c.Config())
		return err == nil && len(kinds.APIVersions()) == len(c.builtIn.APIVersions()), nil
	})
}
