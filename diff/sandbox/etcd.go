package sandbox

import (
	"context"
	"net/url"

	clientv3 "go.etcd.io/etcd/client/v3"
	etcdkubernetes "go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/etcd3"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/apiserver/pkg/storage/value/encrypt/identity"
	"k8s.io/client-go/tools/cache"
)

// etcdSocket lies in the sandbox's private folder. etcd wants its name to look like host:port.
var etcdSocket = url.URL{Scheme: "unix", Host: "etcd:0"}

// startEtcd returns a client that calls the server's functions, with no connection in between.
func startEtcd() (*clientv3.Client, error) {
	peer := []url.URL{{Scheme: "unix", Host: "peer:0"}}
	config := embed.NewConfig()
	config.Dir = "etcd"
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{etcdSocket}, []url.URL{etcdSocket}
	config.ListenPeerUrls, config.AdvertisePeerUrls = peer, peer
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.UnsafeNoFsync = true
	config.EnableGRPCGateway = false
	// A lone member still waits for an election timeout before it leads.
	config.TickMs, config.ElectionMs = 5, 25
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	select {
	case <-etcd.Server.ReadyNotify():
		client := v3client.New(etcd.Server)
		client.KV = localReads{client.KV}
		return client, nil
	case err := <-etcd.Err():
		return nil, err
	}
}

// localReads spares each read a round of Raft. A lone member has applied every write that it has answered.
type localReads struct{ clientv3.KV }

func (kv localReads) Get(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	return kv.KV.Get(ctx, key, append([]clientv3.OpOption{clientv3.WithSerializable()}, options...)...)
}

// sharedStorage has all resources use one client of etcd. Each would otherwise open a connection of its own.
type sharedStorage struct {
	generic.RESTOptionsGetter
	etcd *clientv3.Client
}

func (s sharedStorage) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := s.RESTOptionsGetter.GetRESTOptions(resource, example)
	options.Decorator = s.open
	return options, err
}

func (s sharedStorage) open(
	config *storagebackend.ConfigForResource, resourcePrefix string, _ func(runtime.Object) (string, error),
	newObject, newList func() runtime.Object, _ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
) (storage.Interface, factory.DestroyFunc, error) {
	client := &etcdkubernetes.Client{Client: s.etcd}
	client.Kubernetes = client
	versioner := storage.APIObjectVersioner{}
	store, err := etcd3.New(client, nil, config.Codec, newObject, newList, config.Prefix, resourcePrefix, config.GroupResource,
		identity.NewEncryptCheckTransformer(), config.LeaseManagerConfig, etcd3.NewDefaultDecoder(config.Codec, versioner), versioner)
	if err != nil {
		return nil, nil, err
	}
	return store, store.Close, nil
}
