package cluster_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/kube/manifest"
)

func TestTheGuardLetsNoRealWriteOut(t *testing.T) {
	c, err := clustertest.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop()
	kept := clustertest.Objects(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}, data: {a: old}}")[0]
	if err := c.Apply(t.Context(), clustertest.ServerSide, kept); err != nil {
		t.Fatal(err)
	}
	const edited, other = `{"metadata": {"name": "kept"}, "data": {"a": "new"}}`, `{"metadata": {"name": "other"}}`
	for _, r := range []struct {
		method, path, body string
		dryRun             bool
	}{
		{"GET", "/kept", "", false},
		{"POST", "?dryRun=All", other, true},
		{"PUT", "/kept?dryRun=All", edited, true},
		{"PATCH", "/kept?dryRun=All", edited, true},
		{"DELETE", "/kept", `{"dryRun": ["All"]}`, true},
		{"POST", "", other, false},
		{"PUT", "/kept?dryRun=", edited, false},
		{"PATCH", "/kept?dryrun=All", edited, false},
		{"DELETE", "/kept", "", false},
		// The server would carry these out.
		{"DELETE", "/kept?dryRun=All", `{"propagationPolicy": "Background"}`, false},
		{"DELETE", "/kept", `{"DRYRUN": ["All"]}`, false},
	} {
		for _, access := range []cluster.Access{cluster.ReadOnly, cluster.DryRun} {
			config, _, err := cluster.Load(cluster.Kubeconfig{Content: c.Kubeconfig("")}, "", access)
			if err != nil {
				t.Fatal(err)
			}
			status, err := send(config, r.method, r.path, r.body)
			allowed := r.method == "GET" || r.dryRun && access == cluster.DryRun
			if allowed && status/100 != 2 || !allowed && !errors.Is(err, cluster.ErrWriteBlocked) {
				t.Errorf("%v with access %d gives %d, %v", r, access, status, err)
			}
		}
	}
	list, err := c.For(kept).List(t.Context(), metav1.ListOptions{})
	if err != nil || len(list.Items) != 1 || manifest.String(list.Items[0].Object, "data", "a") != "old" {
		t.Errorf("the cluster now has %v, %v", list, err)
	}
}

func send(config *rest.Config, method, path, body string) (int, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequest(method, config.Host+"/api/v1/namespaces/default/configmaps"+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
