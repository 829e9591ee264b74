package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/org/diffbot/internal/git"
	"github.com/org/diffbot/internal/kustomization"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/tree"
)

const fetchLimit = 2 * time.Minute

// remotes fetches each remote base and file once, for all builds. So both sides of a diff see the
// same revision of a branch, and a host that is down is waited for only once.
type remotes struct {
	client  *http.Client
	fetches once.Map[kustomization.Remote, int]
	files   once.Map[string, []byte]

	mu    sync.Mutex
	trees []*git.Tree
	dirs  []string
}

func newRemotes() *remotes {
	dialer := &net.Dialer{Timeout: 30 * time.Second, Control: refuseLinkLocal}
	return &remotes{
		client: &http.Client{Timeout: fetchLimit, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext}},
	}
}

// refuseLinkLocal keeps a manifest from printing what a cloud's metadata service tells the runner.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil || target.Addr().IsLinkLocalUnicast() || target.Addr() == netip.MustParseAddr("fd00:ec2::254") {
		return errors.New("link-local addresses are refused")
	}
	return nil
}

// mount returns the tree and the folder of a remote base. The folder is "" if the URL is a single file.
func (r *remotes) mount(ctx context.Context, entry string) (int, string, error) {
	remote, _ := kustomization.ParseRemote(entry)
	if strings.HasPrefix(strings.ToLower(remote.URL), "file:") {
		return 0, "", tree.ErrOutside
	}
	if strings.HasPrefix(entry, "http") && remote.Revision == "HEAD" && !strings.Contains(remote.URL, ".git") {
		if content, err := r.download(ctx, entry); err == nil {
			if objects, _ := manifest.Decode(content); len(objects) > 0 {
				return 0, "", nil
			}
		}
	}
	dir := remote.Dir
	remote.Dir = ""
	id, err := r.fetches.Get(remote, func() (int, error) { return r.fetch(ctx, remote) })
	if err == nil && !tree.IsDir(r.tree(id), dir) {
		err = fmt.Errorf("it has no folder %s", dir)
	}
	return id, dir, err
}

func (r *remotes) fetch(ctx context.Context, remote kustomization.Remote) (int, error) {
	dir, err := os.MkdirTemp("", "diffbot-remote-")
	if err != nil {
		return 0, err
	}
	r.mu.Lock()
	r.dirs = append(r.dirs, dir)
	r.mu.Unlock()
	fetching, cancel := context.WithTimeoutCause(ctx, fetchLimit, fmt.Errorf("no answer in %v", fetchLimit))
	defer cancel()
	repo, commit, err := git.Download(fetching, dir, remote.URL, remote.Revision)
	if err != nil {
		return 0, err
	}
	// The tree outlives the build that first asked for it.
	files, err := repo.Tree(context.WithoutCancel(ctx), commit)
	if err != nil {
		return 0, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trees = append(r.trees, files)
	return len(r.trees), nil
}

func (r *remotes) tree(id int) fs.FS {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.trees[id-1]
}

func (r *remotes) download(ctx context.Context, address string) ([]byte, error) {
	return r.files.Get(address, func() ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, errors.New("it is not a valid URL")
		}
		response, err := r.client.Do(request)
		if failed := (*url.Error)(nil); errors.As(err, &failed) {
			return nil, fmt.Errorf("download failed: %w", failed.Err)
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("download failed: %s", response.Status)
		}
		return tree.ReadAll(response.Body)
	})
}

func (r *remotes) close() {
	r.client.CloseIdleConnections()
	for _, files := range r.trees {
		files.Close()
	}
	for _, dir := range r.dirs {
		_ = os.RemoveAll(dir)
	}
}
