package sandbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/kubeapiserver"

	"github.com/org/diffbot/internal/kube/manifest"
)

const (
	registry      = "/registry/"
	crdPrefix     = registry + "apiextensions.k8s.io/customresourcedefinitions/"
	servicePrefix = registry + "services/specs/"
)

// An Entry is an object, as JSON, and its key in etcd.
type Entry struct {
	Key  string
	JSON []byte
}

type stored struct {
	value    string
	revision int64
}

// Put writes straight to etcd. The server reads JSON there as readily as its own encoding.
func (c *Control) Put(entry Entry, _ *bool) error {
	_, err := c.etcd.Put(context.Background(), entry.Key, string(entry.JSON))
	return err
}

// Remove deletes straight from etcd.
func (c *Control) Remove(key string, _ *bool) error {
	_, err := c.etcd.Delete(context.Background(), key)
	return err
}

// prefix returns where the server keeps a resource.
func prefix(resource schema.GroupResource) string {
	if special, found := kubeapiserver.SpecialDefaultResourcePrefixes[resource]; found {
		return registry + special + "/"
	}
	if manifest.BuiltIn(resource.Group) && resource.Group != "apiextensions.k8s.io" && resource.Group != "apiregistration.k8s.io" {
		return registry + resource.Resource + "/"
	}
	return registry + resource.Group + "/" + resource.Resource + "/"
}

// remember records the storage of the fresh server, for Reset.
func (c *Control) remember(ctx context.Context) error {
	all, err := c.etcd.Get(ctx, registry, clientv3.WithPrefix())
	if err != nil {
		return err
	}
	c.initial = map[string]stored{}
	for _, entry := range all.Kvs {
		c.initial[string(entry.Key)] = stored{string(entry.Value), entry.ModRevision}
	}
	return nil
}

// Reset undoes every write since the start, except to CRDs.
func (c *Control) Reset(bool, *bool) error {
	ctx := context.Background()
	found, err := c.revisions(ctx, registry)
	if err != nil {
		return err
	}
	current := found[registry]
	var services []string
	var deletes []clientv3.Op
	for key := range current {
		_, initial := c.initial[key]
		switch {
		case initial || strings.HasPrefix(key, crdPrefix) || strings.HasPrefix(key, registry+"ranges/"):
		case strings.HasPrefix(key, servicePrefix) && mayHoldNodePorts(ctx, c.etcd, key):
			services = append(services, strings.TrimPrefix(key, servicePrefix))
		default:
			deletes = append(deletes, clientv3.OpDelete(key))
		}
	}
	for batch := range slices.Chunk(deletes, int(embed.DefaultMaxTxnOps)) {
		if _, err := c.etcd.Txn(ctx).Then(batch...).Commit(); err != nil {
			return err
		}
	}
	for key, initial := range c.initial {
		if current[key] != initial.revision && !strings.HasPrefix(key, registry+"ranges/") {
			restored, err := c.etcd.Put(ctx, key, initial.value)
			if err != nil {
				return err
			}
			c.initial[key] = stored{initial.value, restored.Header.Revision}
		}
	}
	if err := c.Settle(true, nil); err != nil {
		return err
	}
	return c.deleteServices(ctx, services)
}

// mayHoldNodePorts looks for the two types of Service that have them, which protobuf spells out as JSON does.
func mayHoldNodePorts(ctx context.Context, etcd *clientv3.Client, key string) bool {
	found, err := etcd.Get(ctx, key)
	if err != nil || len(found.Kvs) == 0 {
		return true
	}
	service := string(found.Kvs[0].Value)
	return strings.Contains(service, string(corev1.ServiceTypeNodePort)) || strings.Contains(service, string(corev1.ServiceTypeLoadBalancer))
}

// deleteServices goes through the API, because the server keeps the node ports in use in its memory.
func (c *Control) deleteServices(ctx context.Context, keys []string) error {
	for _, key := range keys {
		namespace, name, _ := strings.Cut(key, "/")
		services := c.client.CoreV1().Services(namespace)
		_, err := services.Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		if err = errors.Join(err, services.Delete(ctx, name, metav1.DeleteOptions{})); err != nil && !apierrors.IsNotFound(err) {
			// A Service that was copied in may not be valid here. It holds no port then.
			if _, err := c.etcd.Delete(ctx, servicePrefix+key); err != nil {
				return err
			}
		}
	}
	return nil
}

// revisions are those of some keys in etcd. An object's resourceVersion is its key's revision.
type revisions map[string]int64

// revisions returns the keys under each of some prefixes, in one request.
func (c *Control) revisions(ctx context.Context, prefixes ...string) (map[string]revisions, error) {
	var reads []clientv3.Op
	for _, prefix := range prefixes {
		reads = append(reads, clientv3.OpGet(prefix, clientv3.WithPrefix(), clientv3.WithKeysOnly()))
	}
	answer, err := c.etcd.Txn(ctx).Then(reads...).Commit()
	if err != nil {
		return nil, err
	}
	found := map[string]revisions{}
	for i, prefix := range prefixes {
		found[prefix] = revisions{}
		for _, entry := range answer.Responses[i].GetResponseRange().GetKvs() {
			found[prefix][string(entry.Key)] = entry.ModRevision
		}
	}
	return found, nil
}
