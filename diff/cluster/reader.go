package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"

	"github.com/org/diffbot/internal/kube/manifest"
)

const (
	// From this many objects of one kind in one namespace, a list is cheaper than gets.
	listFrom = 8
	// A list stops at this many times the objects wanted; the rest are fetched one by one.
	listSlack = 3
)

// A Reader fetches objects, with one list in place of many gets where that is cheaper.
type Reader struct {
	client dynamic.Interface
	groups map[collection]*listing
	listed sync.Once
}

type collection struct {
	resource  schema.GroupVersionResource
	namespace string
}

type listing struct {
	wanted   int
	objects  map[string]*manifest.Object
	complete bool
}

// NewReader returns a reader that expects nothing yet.
func NewReader(client dynamic.Interface) *Reader {
	return &Reader{client: client, groups: map[collection]*listing{}}
}

// Expect announces a later Get. All calls to it must come before the first Get.
func (r *Reader) Expect(resource schema.GroupVersionResource, namespace string) {
	// Secrets that nobody asked for stay in the cluster, and CRDs are too large to list on a guess.
	if resource.Resource == "secrets" || resource.Resource == "customresourcedefinitions" {
		return
	}
	key := collection{resource, namespace}
	if r.groups[key] == nil {
		r.groups[key] = &listing{}
	}
	r.groups[key].wanted++
}

// Get returns an object, or nil if the server has none. It is safe for concurrent use.
func (r *Reader) Get(ctx context.Context, resource schema.GroupVersionResource, namespace, name string) (*manifest.Object, error) {
	if group := r.groups[collection{resource, namespace}]; group != nil && group.wanted >= listFrom {
		r.listed.Do(func() { r.list(ctx) })
		if found := group.objects[name]; found != nil || group.complete {
			return found, nil
		}
	}
	return Get(ctx, r.client.Resource(resource).Namespace(namespace), name)
}

// list sends all lists at once. Objects come in the order of their kinds, so each list would otherwise
// hold up all callers for a round trip of its own.
func (r *Reader) list(ctx context.Context) {
	keys := slices.Collect(maps.Keys(r.groups))
	Each(len(keys), func(i int) {
		if key := keys[i]; r.groups[key].wanted >= listFrom {
			r.groups[key].fill(ctx, r.client.Resource(key.resource).Namespace(key.namespace))
		}
	})
}

// Get returns an object, or nil if the server has none.
func Get(ctx context.Context, client dynamic.ResourceInterface, name string) (*manifest.Object, error) {
	found, err := client.Get(ctx, name, metav1.GetOptions{})
	if IsAbsent(err) {
		return nil, nil
	}
	return found, err
}

// fill leaves the listing empty on an error, since gets may be allowed where a list is not.
func (l *listing) fill(ctx context.Context, client dynamic.ResourceInterface) {
	list, err := client.List(ctx, metav1.ListOptions{Limit: int64(listSlack * l.wanted)})
	if err != nil {
		return
	}
	l.objects, l.complete = map[string]*manifest.Object{}, list.GetContinue() == ""
	for i := range list.Items {
		l.objects[list.Items[i].GetName()] = &list.Items[i]
	}
}

// Each calls work for every index below n, several at once, and waits for all.
func Each(n int, work func(i int)) {
	workqueue.ParallelizeUntil(context.Background(), Concurrency, n, work)
}

// Map calls work for every item, several at once, and returns the results and the errors in the items' order.
func Map[T, R any](items []T, work func(T) (R, error)) ([]R, []error) {
	results, errs := make([]R, len(items)), make([]error, len(items))
	Each(len(items), func(i int) { results[i], errs[i] = work(items[i]) })
	return results, errs
}
