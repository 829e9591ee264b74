package sandbox

import (
	"net/url"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
)

// etcdSocket lies in the sandbox's private folder. etcd wants its name to look like host:port.
var etcdSocket = url.URL{Scheme: "unix", Host: "etcd:0"}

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
		return v3client.New(etcd.Server), nil
	case err := <-etcd.Err():
		return nil, err
	}
}
