package sandbox

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/org/diffbot/internal/child"
)

const role = "sandbox"

func init() { child.Serve(role, serve) }

// Setup is what the parent tells the child.
type Setup struct{ Dir, Version string }

// Access is how to reach the server.
type Access struct {
	Host, Token, ServerName string
	Certificate             []byte
}

// Control is the child's side of [Server]. Its exported methods are called through net/rpc.
type Control struct {
	dir     atomic.Pointer[string]
	etcd    *clientv3.Client
	client  kubernetes.Interface
	caches  map[string]cache.Store
	initial map[string]stored
	plugins []waitingPlugin
	// policyMarks says, for each kind of admission policy, which of them are known to be in force.
	policyMarks map[string]string
	// settledAt is the revision of etcd that admission is known to have seen.
	settledAt int64
}

func serve(parent child.Parent) {
	logOnlyFatal()
	control := &Control{policyMarks: map[string]string{}}
	// The parent removes the files. This covers a parent that was killed outright.
	exit := func() {
		if dir := control.dir.Load(); dir != nil {
			_ = os.RemoveAll(*dir)
		}
		os.Exit(0)
	}
	interrupted, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(interrupted, exit)
	signal.Ignore(syscall.SIGPIPE)
	calls, forward := io.Pipe()
	go func() {
		_, _ = io.Copy(forward, parent)
		exit()
	}()
	if server := rpc.NewServer(); server.Register(control) == nil {
		server.ServeConn(child.Parent{Reader: calls, WriteCloser: parent})
	}
}

// logOnlyFatal leaves the parent one line to explain a start that fails.
func logOnlyFatal() {
	settings := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(settings)
	_ = settings.Parse([]string{"-logtostderr=false", "-stderrthreshold=FATAL"})
	klog.SetOutput(io.Discard)
}

// Start runs etcd and the API server, and returns once they serve.
func (c *Control) Start(setup Setup, access *Access) error {
	c.dir.Store(&setup.Dir)
	// Relative paths keep etcd's socket under the system's limit on the length of its address.
	if err := os.Chdir(setup.Dir); err != nil {
		return err
	}
	ctx := context.Background()
	etcdReady := make(chan error, 1)
	go func() {
		var err error
		c.etcd, err = startEtcd()
		etcdReady <- err
	}()
	endpoints, err := listen()
	if err != nil {
		return err
	}
	config, err := c.configure(ctx, setup.Version, endpoints)
	if err != nil {
		return err
	}
	if err := <-etcdReady; err != nil {
		return fmt.Errorf("etcd: %w", err)
	}
	if err := c.runAPIServer(ctx, config, endpoints); err != nil {
		return err
	}
	*access = endpoints.access
	return c.remember(ctx)
}
