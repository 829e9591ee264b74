// Package fetch downloads what a repository names outside itself: Git repositories, files, Helm charts
// and OCI artifacts.
//
// A [Fetcher] opens a [Ref] in three steps. It resolves the ref and downloads an archive,
// keeps that in the [Cache] unless it took a login, and unpacks it. Every address passes
// the guard. An error gives only the cause, so that the caller can say what it was for.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/org/diffbot/internal/once"
)

const (
	timeLimit = 2 * time.Minute
	// A published version rarely changes, so the cache's word is taken for this long.
	versionLifetime = 24 * time.Hour
)

// ErrOffline means that fetching is turned off and the cache does not have the files.
var ErrOffline = errors.New("fetching is turned off, and it is not in the cache")

var errTurnedOff = errors.New("fetching is turned off")

// Options configure a [Fetcher].
type Options struct {
	// CacheDir is diffbot under [os.UserCacheDir] if it is empty.
	CacheDir string
	// Fork keeps the machine's credentials out of every request, and lets the cache give only what the run
	// could download itself.
	Fork bool
	// InCI means that the cache may be saved where a fork can restore it.
	InCI bool
}

// Files are what a [Ref] names.
type Files struct {
	// FS does not follow symlinks. A chart archive's Chart.yaml is at its top.
	FS fs.FS
	// Version is a chart's version, an OCI tag or a Git commit.
	Version string
	// Digest is that of the OCI manifest or of the chart's archive, with its algorithm. For Git it is the commit.
	Digest string
	// Archive is the digest of a chart's archive, which in an OCI registry is one layer. It is empty for other files.
	Archive string
	// Private means that it took a login. Nothing made from such files may enter the cache.
	Private bool
	// Stale is set if a range, a branch or a tag that moves was resolved from the cache.
	Stale *Stale
	// WrongDigest means that index.yaml gives the archive another digest. Neither Helm nor Flux checks that.
	WrongDigest bool
}

// A File is what an HTTP or HTTPS address serves.
type File struct {
	Content []byte
	// Stale is set if the server was not asked, or did not answer.
	Stale *Stale

	fromPrivateAddress bool
}

// A Fetcher fetches each thing once, so both sides of a diff see the same revision of a branch
// and the same version of a range. It is safe for concurrent use.
type Fetcher struct {
	*client
	opened    once.Map[request[Ref], Files]
	downloads once.Map[request[string], File]

	// life outlasts any one caller, whose end must not fail a download that others wait for.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

type request[T comparable] struct {
	what    T
	offline bool
}

// A client speaks the protocols. It remembers nothing of a run.
type client struct {
	cache  *Cache
	guard  *guard
	logins logins
	// transport is the guard, with retries.
	transport http.RoundTripper
	fork      bool
}

// An archive is a tar file, or for Git a pack.
type archive struct {
	pin
	data    []byte
	private bool
	stale   *Stale
}

// New returns a Fetcher. Close it after use.
func New(options Options) *Fetcher {
	life, end := context.WithCancel(context.Background())
	g := newGuard()
	c := &client{cache: openCache(options), guard: g, transport: withRetries(g), logins: logins{off: options.Fork}, fork: options.Fork}
	return &Fetcher{client: c, life: life, end: end}
}

// Cache returns the disk cache, in which others may keep what they made from files that are not private.
func (f *Fetcher) Cache() *Cache { return f.cache }

// Close stops all downloads, removes temporary files and trims the cache. No [Files] may be read after it.
func (f *Fetcher) Close() {
	f.end()
	f.running.Wait()
	f.guard.transport.CloseIdleConnections()
	f.cache.public.trim()
	f.cache.private.trim()
}

// Open returns the files that a ref names. With offline, only the cache serves.
func (f *Fetcher) Open(ctx context.Context, ref Ref, offline bool) (Files, error) {
	ref = normalize(ref)
	return share(ctx, f, &f.opened, request[Ref]{ref, offline}, func(ctx context.Context) (Files, error) {
		files, err := f.open(ctx, ref, offline)
		if err != nil {
			slog.DebugContext(ctx, "not fetched", "source", ref.String(), "cause", err)
		}
		return files, err
	})
}

// KnownDigest returns the digest of the files that [Fetcher.Open] would take from the cache without asking a server,
// or "". It reads and unpacks no archive.
func (f *Fetcher) KnownDigest(ctx context.Context, ref Ref, offline bool) string {
	ref = normalize(ref)
	known, found := f.cache.recallPin(ctx, ref)
	if !found || offline && f.fork || !settled(ref, known) {
		return ""
	}
	return known.Digest
}

// Download returns the file at an HTTP or HTTPS address. With offline, only the cache serves.
func (f *Fetcher) Download(ctx context.Context, address string, offline bool) (File, error) {
	return f.downloadOnce(ctx, address, nil, offline)
}

// share makes a call once for each key. A caller whose context ends stops waiting for it.
func share[K comparable, V any](
	ctx context.Context, f *Fetcher, calls *once.Map[K, V], key K, call func(context.Context) (V, error),
) (V, error) {
	var value V
	var err error
	done := make(chan struct{})
	f.running.Go(func() {
		defer close(done)
		value, err = calls.Get(key, func() (V, error) {
			limited, cancel := context.WithTimeoutCause(f.life, timeLimit, errTooSlow)
			defer cancel()
			limited = withRoute(limited)
			result, failure := call(limited)
			if reachedPrivate(limited) {
				f.cache.readPrivate.Store(true)
			}
			return result, failure
		})
	})
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		var none V
		return none, context.Cause(ctx)
	}
}

func (f *Fetcher) open(ctx context.Context, ref Ref, offline bool) (Files, error) {
	if offline && f.fork {
		return Files{}, ErrOffline
	}
	cached := f.cache.recall(ctx, ref)
	if cached != nil && offline {
		cached.stale = &Stale{cached.Checked, errTurnedOff}
	}
	if cached != nil && (offline || settled(ref, cached.pin)) {
		slog.DebugContext(ctx, "read from the cache", "source", ref.String(), "version", cached.Version)
		return f.unpack(ctx, ref, *cached)
	}
	if offline {
		return Files{}, ErrOffline
	}
	fresh, err := f.fetch(ctx, ref, cached)
	if cached != nil && unavailable(err) {
		slog.DebugContext(ctx, "read from the cache instead", "source", ref.String(), "version", cached.Version, "cause", err)
		cached.stale = &Stale{cached.Checked, err}
		return f.unpack(f.life, ref, *cached)
	}
	if err != nil {
		return Files{}, err
	}
	slog.DebugContext(ctx, "fetched", "source", ref.String(), "version", fresh.Version, "login", fresh.private)
	files, err := f.unpack(ctx, ref, fresh)
	if err == nil && !fresh.private && fresh.stale == nil {
		f.cache.remember(ctx, ref, fresh)
	}
	return files, err
}

func (f *Fetcher) fetch(ctx context.Context, ref Ref, cached *archive) (archive, error) {
	switch ref.Kind {
	case Git:
		return f.fetchGit(ctx, ref, cached)
	case OCI:
		return f.fetchOCI(ctx, ref)
	case HelmRepository:
		return f.fetchChart(ctx, ref)
	}
	return archive{}, fmt.Errorf("a source of the kind %q cannot be fetched", ref.Kind)
}

func (f *Fetcher) unpack(ctx context.Context, ref Ref, from archive) (Files, error) {
	files := Files{Version: from.Version, Digest: from.Digest, Private: from.private, WrongDigest: from.WrongDigest}
	if from.Chart {
		files.Archive = digestOf(from.data)
	}
	if !namesOneVersion(ref) {
		files.Stale = from.stale
	}
	var err error
	if ref.Kind == Git {
		files.FS, err = f.openPack(ctx, from)
	} else {
		files.FS, err = untar(from.data, from.Chart)
	}
	if err != nil {
		return Files{}, err
	}
	return files, nil
}
