package oracle_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/org/diffbot/diff/schemas"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A server is a real API server that notes what is written to it and what it refuses. It also does
// the little that Helm and Flux need of the controllers that do not run here.
type server struct {
	cluster *clustertest.Cluster
	// The writes of admin and crds are not noted. Those through config are.
	admin     kubernetes.Interface
	crds      apiextensions.Interface
	config    *rest.Config
	client    client.Client
	discovery discovery.CachedDiscoveryInterface
	mapper    meta.ResettableRESTMapper

	mutex      sync.Mutex
	written    map[manifest.ID]schema.GroupVersionResource
	refused    []manifest.ID
	deletes    int
	namespaces sets.Set[string]
}

func init() { log.SetLogger(logr.Discard()) }

func startServer(t *testing.T) *server {
	t.Helper()
	cluster, err := clustertest.Start(t.Context())
	must(t, err)
	t.Cleanup(cluster.Stop)
	config := cluster.Config()
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	s := &server{
		cluster:    cluster,
		admin:      kubernetes.NewForConfigOrDie(config),
		crds:       apiextensions.NewForConfigOrDie(config),
		config:     rest.CopyConfig(config),
		written:    map[manifest.ID]schema.GroupVersionResource{},
		namespaces: sets.New[string](),
	}
	s.discovery = memory.NewMemCacheClient(s.admin.Discovery())
	s.mapper = restmapper.NewDeferredDiscoveryRESTMapper(s.discovery)
	s.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{s, next} })
	s.client, err = client.New(s.config, client.Options{Mapper: s.mapper})
	must(t, err)
	must(t, s.serveWellKnown(t.Context(), helmReleaseKind.GroupKind()))
	return s
}

// serveWellKnown installs the CRD of a kind that a cluster has from elsewhere, such as those of Flux.
func (s *server) serveWellKnown(ctx context.Context, kind schema.GroupKind) error {
	if _, err := s.mapper.RESTMapping(kind); !meta.IsNoMatchError(err) {
		return err
	}
	crd := schemas.BuiltIn(kind)
	if crd == nil {
		return nil
	}
	if err := s.cluster.Install(ctx, crd); err != nil {
		return err
	}
	return s.awaitKind(ctx, kind)
}

func (s *server) awaitKind(ctx context.Context, kind schema.GroupKind) error {
	return poll(ctx, func(context.Context) (bool, error) {
		s.mapper.Reset()
		_, err := s.mapper.RESTMapping(kind)
		return err == nil, nil
	})
}

func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, done)
}

// A snapshot holds the objects that exist, of those that were ever written.
type snapshot map[manifest.ID]*manifest.Object

func (s *server) snapshot(t *testing.T) snapshot {
	t.Helper()
	objects := snapshot{}
	for id, resource := range s.written {
		stored, err := s.cluster.Client.Resource(resource).Namespace(id.Namespace).Get(t.Context(), id.Name, metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			must(t, err)
			objects[id] = stored
		}
	}
	return objects
}

// expireJobs deletes the Jobs that remove themselves, as time would between two commits.
func (s *server) expireJobs(t *testing.T, objects snapshot) {
	t.Helper()
	for id, o := range objects {
		if id.Kind == "Job" && manifest.Field(o.Object, "spec", "ttlSecondsAfterFinished") != nil {
			must(t, s.client.Delete(t.Context(), o, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		}
	}
}

func (s *server) reset(t *testing.T) {
	t.Helper()
	for id, o := range s.snapshot(t) {
		if id.GroupKind == manifest.CRD {
			must(t, s.client.Delete(t.Context(), o))
		}
	}
	must(t, s.cluster.Reset(t.Context()))
	clear(s.written)
	clear(s.namespaces)
	s.refused = nil
}

// takeRefused returns the objects whose writes were refused since the last call.
func (s *server) takeRefused() []manifest.ID {
	refused := s.refused
	s.refused = nil
	return refused
}

// addNamespace creates a namespace, since a case takes for granted those that it does not declare.
func (s *server) addNamespace(ctx context.Context, name string) error {
	if name == "" || s.namespaces.Has(name) {
		return nil
	}
	s.namespaces.Insert(name)
	core := s.admin.CoreV1()
	_, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	_, err = core.ServiceAccounts(name).Create(ctx, account, metav1.CreateOptions{})
	return client.IgnoreAlreadyExists(err)
}

// A recorder passes requests to a server, one write at a time.
type recorder struct {
	*server
	next http.RoundTripper
}

func (r recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return r.next.RoundTrip(req)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	ctx := req.Context()
	id, resource, err := r.identify(req)
	if err = cmp.Or(err, r.addNamespace(ctx, id.Namespace)); err != nil {
		return nil, err
	}
	deletes := req.Method == http.MethodDelete
	response, err := r.next.RoundTrip(req)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusConflict, deletes && response.StatusCode == http.StatusNotFound:
		// Helm expects these of a CRD that exists, and of a hook that does not.
	case response.StatusCode >= http.StatusBadRequest:
		r.refused = append(r.refused, id)
	case req.URL.Query().Has("dryRun"):
	case deletes:
		r.deletes++
		err = r.finishDelete(ctx, id)
	default:
		r.written[id] = resource
		if id.GroupKind == manifest.CRD {
			err = r.establish(ctx, id.Name)
		}
	}
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, nil
}

func (r recorder) identify(req *http.Request) (id manifest.ID, resource schema.GroupVersionResource, err error) {
	paths := request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := paths.NewRequestInfo(req)
	if err != nil {
		return id, resource, err
	}
	resource = schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	kind, err := r.mapper.KindFor(resource)
	id = manifest.ID{GroupKind: kind.GroupKind(), Namespace: info.Namespace, Name: info.Name}
	if id.GroupKind == manifest.Namespace {
		id.Namespace = ""
	}
	if err != nil || req.Method != http.MethodPost {
		return id, resource, err
	}
	body, err := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(body))
	var created metav1.PartialObjectMetadata
	err = cmp.Or(err, json.Unmarshal(body, &created))
	id.Name = created.Name
	return id, resource, err
}

// finishDelete returns once an object is gone.
func (r recorder) finishDelete(ctx context.Context, id manifest.ID) error {
	switch id.GroupKind {
	case manifest.Claim:
		release := []byte(`{"metadata": {"finalizers": null}}`)
		_, err := r.admin.CoreV1().PersistentVolumeClaims(id.Namespace).Patch(ctx, id.Name, types.MergePatchType, release, metav1.PatchOptions{})
		return client.IgnoreNotFound(err)
	case manifest.Namespace:
		return r.cluster.Remove(ctx, schema.GroupResource{Resource: "namespaces"}, id.Name)
	case manifest.CRD:
		return poll(ctx, func(ctx context.Context) (bool, error) {
			_, err := r.crds.ApiextensionsV1().CustomResourceDefinitions().Get(ctx, id.Name, metav1.GetOptions{})
			r.mapper.Reset()
			_, unmapped := r.mapper.KindFor(schema.ParseGroupResource(id.Name).WithVersion(""))
			return apierrors.IsNotFound(err) && unmapped != nil, client.IgnoreNotFound(err)
		})
	}
	return nil
}

// establish returns once a CRD is served. It dates that back, as the server delays each create of a new kind by two seconds.
func (r recorder) establish(ctx context.Context, name string) error {
	crds := r.crds.ApiextensionsV1().CustomResourceDefinitions()
	return poll(ctx, func(ctx context.Context) (bool, error) {
		crd, err := crds.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		for i, condition := range crd.Status.Conditions {
			if condition.Type != "Established" || condition.Status != "True" {
				continue
			}
			crd.Status.Conditions[i].LastTransitionTime = metav1.Unix(1, 0)
			if _, err = crds.UpdateStatus(ctx, crd, metav1.UpdateOptions{}); apierrors.IsConflict(err) {
				return false, nil
			}
			kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
			return true, errors.Join(err, r.cluster.Settle(ctx), r.awaitKind(ctx, kind))
		}
		return false, nil
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
