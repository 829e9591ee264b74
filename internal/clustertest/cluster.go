// Package clustertest gives tests a throwaway API server that plays the user's cluster.
package clustertest

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/sandbox"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/predict"
)

// Sandboxes starts real servers, as the program does.
var Sandboxes = predict.Sandboxes{
	Versions: sandbox.Versions,
	Start:    func(ctx context.Context, version string) (predict.Server, error) { return sandbox.Start(ctx, version) },
}

// ServerSide is how "kubectl apply --server-side" applies.
var ServerSide = apply.Strategy{Method: apply.ServerSide, Manager: apply.Kubectl}

// A Cluster is a running server. Its methods write for real.
type Cluster struct {
	*sandbox.Server
	Client dynamic.Interface
	// kinds are those that it serves now, and builtIn those that it started with.
	kinds, builtIn cluster.Kinds
}

// Start starts a cluster of the newest version. Stop it after use.
func Start(ctx context.Context) (*Cluster, error) {
	return StartVersion(ctx, sandbox.Versions[len(sandbox.Versions)-1])
}

// StartVersion starts a cluster of one of [sandbox.Versions]. Stop it after use.
func StartVersion(ctx context.Context, version string) (*Cluster, error) {
	server, err := sandbox.Start(ctx, version)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Server: server}
	c.builtIn, _, err = cluster.Discover(ctx, server.Config())
	c.kinds = c.builtIn
	if err == nil {
		c.Client, err = dynamic.NewForConfig(server.Config())
	}
	if err != nil {
		server.Stop()
	}
	return c, err
}

// Objects parses manifests.
func Objects(t testing.TB, manifests string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Decode([]byte(manifests))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, manifests)
	}
	return objects
}

// For returns the client for an object. One that needs a namespace and names none goes to default.
func (c *Cluster) For(o *manifest.Object) dynamic.ResourceInterface {
	resource, _ := c.kinds.Resource(o.GroupVersionKind())
	if kind, _ := c.kinds.Lookup(manifest.KindOf(o)); !kind.Namespaced {
		return c.Client.Resource(resource)
	}
	return c.Client.Resource(resource).Namespace(cmp.Or(o.GetNamespace(), "default"))
}

// Apply applies objects in order, each after the server has taken in the one before.
func (c *Cluster) Apply(ctx context.Context, strategy apply.Strategy, objects ...*manifest.Object) error {
	if err := c.AddDefaultServiceAccount(ctx, "default"); err != nil {
		return err
	}
	for _, o := range objects {
		stored, err := cluster.Get(ctx, c.For(o), o.GetName())
		if err == nil {
			_, err = apply.Applier{Strategy: strategy}.Send(ctx, c.For(o), o, stored, nil)
		}
		if err == nil && manifest.KindOf(o) == manifest.Namespace {
			err = c.AddDefaultServiceAccount(ctx, o.GetName())
		}
		if err == nil && manifest.KindOf(o) == manifest.CRD {
			c.kinds = c.kinds.With(o)
			err = c.awaitServed(ctx, manifest.Defined(o))
		}
		err = cmp.Or(err, c.Settle(ctx))
		if err != nil {
			return fmt.Errorf("applying %s: %w", manifest.IDOf(o), err)
		}
	}
	return nil
}

// AddDefaultServiceAccount does the work of the controller without which a namespace takes no pods.
func (c *Cluster) AddDefaultServiceAccount(ctx context.Context, namespace string) error {
	account := &manifest.Object{Object: map[string]any{
		"apiVersion": "v1", "kind": "ServiceAccount", "metadata": map[string]any{"namespace": namespace, "name": "default"},
	}}
	stored, err := cluster.Get(ctx, c.For(account), account.GetName())
	if stored != nil || err != nil {
		return err
	}
	return c.Put(ctx, schema.GroupResource{Resource: "serviceaccounts"}, account)
}

func (c *Cluster) awaitServed(ctx context.Context, kind schema.GroupKind) error {
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		kinds, _, err := cluster.Discover(ctx, c.Config())
		_, served := kinds.Lookup(kind)
		return served, err
	})
}

// Kubeconfig returns credentials for a user, or with every right if user is empty.
func (c *Cluster) Kubeconfig(user string) []byte {
	config := c.Config()
	return kubeconfig(
		&api.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData, TLSServerName: config.ServerName},
		&api.AuthInfo{Token: config.BearerToken, Impersonate: user},
	)
}

// Behind returns a kubeconfig that leads to the cluster through a handler, which may pass a request on to next.
func (c *Cluster) Behind(t testing.TB, handle func(w http.ResponseWriter, r *http.Request, next http.Handler)) []byte {
	t.Helper()
	target, err := url.Parse(c.Config().Host)
	if err != nil {
		t.Fatal(err)
	}
	next := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target); r.Out.Header.Del("Authorization") },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	next.Transport, err = rest.TransportFor(c.Config())
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, next) }))
	t.Cleanup(proxy.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})
	return kubeconfig(&api.Cluster{Server: proxy.URL, CertificateAuthorityData: authority}, &api.AuthInfo{Token: "proxied"})
}

func kubeconfig(server *api.Cluster, user *api.AuthInfo) []byte {
	content, err := clientcmd.Write(api.Config{
		CurrentContext: "test",
		Clusters:       map[string]*api.Cluster{"test": server},
		AuthInfos:      map[string]*api.AuthInfo{"test": user},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
	})
	if err != nil {
		panic(err)
	}
	return content
}

// Discovery lets every user list the API's kinds, as a cluster's built-in roles do.
const Discovery = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: discovery},
 rules: [{verbs: [get], nonResourceURLs: [/api, /api/*, /apis, /apis/*, /version]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: discovery},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: discovery},
 subjects: [{kind: Group, name: "system:authenticated"}]}
`

// SharedSandboxes keeps one server of each version until the test ends, and empties it between runs.
// The runs must follow one another.
func SharedSandboxes(t testing.TB) predict.Sandboxes {
	var servers once.Map[string, *Cluster]
	start := func(_ context.Context, version string) (predict.Server, error) {
		server, err := servers.Get(version, func() (*Cluster, error) {
			started, err := StartVersion(t.Context(), version)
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
