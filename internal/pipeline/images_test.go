package pipeline

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/report"
	"github.com/org/diffbot/internal/source/fetch"
)

func TestRegistriesAreAskedOnlyWhereThatIsAllowed(t *testing.T) {
	fork := input.Options{Fork: true}
	for _, c := range []struct {
		name    string
		options Options
		forks   config.Forks
		asks    bool
	}{
		{name: "by default", options: Options{CheckImages: true, RemoteBases: true}, asks: true},
		{name: "without check-images", options: Options{RemoteBases: true}},
		{name: "without remote bases", options: Options{CheckImages: true}, forks: config.Forks{RemoteBases: true}},
		{name: "a fork", options: Options{Options: fork, CheckImages: true, RemoteBases: true}, forks: config.Forks{Helm: true, Cluster: true}},
		{name: "a fork that may fetch", options: Options{Options: fork, CheckImages: true, RemoteBases: true}, forks: config.Forks{RemoteBases: true}, asks: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var requests atomic.Int32
			registry := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
			defer registry.Close()
			pod := "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{image: '" + registry.Listener.Addr().String() + "/web:1'}]}}"
			added, err := manifest.Read("pod.yaml", []byte(pod))
			if err != nil {
				t.Fatal(err)
			}
			targets := []*plan.Target{{Pairs: []*plan.Pair{{ID: added[0].ID(), Head: added[0]}}}}
			planned := plan.Plan{Targets: targets, Clusters: []*plan.Cluster{{Targets: targets}}}
			use := &services{options: c.options, fetcher: fetch.New(fetch.Options{CacheDir: t.TempDir(), Fork: c.options.Fork})}
			defer use.fetcher.Close()

			change := input.Change{Config: config.Config{Forks: c.forks}}
			lookUpImages(t.Context(), use, change, planned, report.Options{}).Findings(nil)
			if got := requests.Load(); (got > 0) != c.asks {
				t.Errorf("the registry got %d requests", got)
			}
		})
	}
}
