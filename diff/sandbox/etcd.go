package sandbox

import (
	"context"
	"net/url"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	etcdkubernetes "go.etcd.io/etcd/client/v3/kubernetes"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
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

// logSegmentMB is an eighth of the default. etcd sets aside two segments, which on a tmpfs is memory.
const logSegmentMB = 8

// etcdSocket lies in the sandbox's private folder. etcd wants its name to look like host:port.
var etcdSocket = url.URL{Scheme: "unix", Host: "etcd:0"}

// startEtcd returns a client that calls the server's functions, with no connection in between.
func startEtcd() (*clientv3.Client, error) {
	peer := []url.URL{{Scheme: "unix", Host: "peer:0"}}
	wal.SegmentSizeBytes = logSegmentMB << 20
	config := embed.NewConfig()
	config.Dir = "etcd"
	config.ListenClientUrls, config.AdvertiseClientUrls = []url.URL{etcdSocket}, []url.URL{etcdSocket}
	config.ListenPeerUrls, config.AdvertisePeerUrls = peer, peer
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.UnsafeNoFsync = true
	config.EnableGRPCGateway = false
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	if err := lead(etcd); err != nil {
		return nil, err
	}
	// Reads stay linearizable: etcd tells its watchers of a write before a serializable read can see it.
	return v3client.New(etcd.Server), nil
}

// lead has etcd elect itself at once. Even a lone member would first wait for an election timeout.
func lead(etcd *embed.Etcd) error {
	self := uint64(etcd.Server.MemberID())
	again := time.NewTicker(time.Millisecond)
	defer again.Stop()
	for {
		select {
		case <-etcd.Server.ReadyNotify():
			return nil
		case err := <-etcd.Err():
			return err
		case <-again.C:
			// It ignores this until it has applied its own membership, and once it is a candidate.
			campaign := &raftpb.Message{Type: new(raftpb.MsgTimeoutNow), From: &self, To: &self}
			if err := etcd.Server.Process(context.Background(), campaign); err != nil {
				return err
			}
		}
	}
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
