package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/argocd"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/deployer/helmfile"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/worker"
)

// Options say what to compare and how. Most are the flags of "diffbot diff".
type Options struct {
	input.Options
	FullRecreate bool
	// RemoteBases allows fetching. RenderCharts renders releases, and Helm only a kustomization's helmCharts.
	RemoteBases, RenderCharts, Helm bool
	Timeout                         time.Duration
	// CheckImages asks the registries for new images, if fetching is allowed.
	CheckImages bool
	// InCI means that the run is a CI job, even if the variable CI does not say so.
	InCI bool

	Sandboxes predict.Sandboxes
	// Progress, if set, is told what is going on. It is called from several goroutines.
	Progress func(string)
}

// DefaultTimeout bounds a run whose options do not.
const DefaultTimeout = 15 * time.Minute

// services are the processes and connections of one run.
type services struct {
	options Options
	workers *worker.Pool
	fetcher *fetch.Fetcher
	servers *predict.Servers
	cancel  context.CancelFunc
}

// start opens the change too. After an error there is nothing to close.
func start(ctx context.Context, options Options) (context.Context, *services, input.Change, error) {
	versions := options.Sandboxes.Versions
	switch {
	case options.Timeout < 0:
		return nil, nil, input.Change{}, errors.New("--timeout must be positive")
	case options.KubeVersion != "" && !slices.Contains(versions, options.KubeVersion):
		return nil, nil, input.Change{}, fmt.Errorf("the sandbox cannot emulate Kubernetes %q, only %s", options.KubeVersion, strings.Join(versions, ", "))
	}
	options.Offline = !options.RemoteBases
	timeout := cmp.Or(options.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the run timed out after %v", timeout))
	fetcher := fetch.New(fetch.Options{Fork: options.Fork, InCI: options.InCI || os.Getenv("CI") != ""})
	servers := &predict.Servers{
		Kubeconfig: options.Kubeconfig, Sandboxes: options.Sandboxes,
		Download: func(ctx context.Context, url string) ([]byte, error) {
			file, err := fetcher.Download(ctx, url, options.Offline)
			return file.Content, err
		},
	}
	s := &services{options: options, workers: worker.NewPool(), fetcher: fetcher, servers: servers, cancel: cancel}
	change, err := input.Open(ctx, options.Options, s.download)
	if err != nil {
		s.close()
	}
	return ctx, s, change, err
}

func (s *services) close() {
	s.cancel()
	s.servers.Close()
	s.workers.Close()
	s.fetcher.Close()
}

// download is for a URL that the user gives, so no setting switches it off, and no earlier copy will do.
func (s *services) download(ctx context.Context, url string) ([]byte, error) {
	file, err := s.fetcher.Download(ctx, url, false)
	if file.Stale != nil {
		return nil, file.Stale.Cause
	}
	return file.Content, err
}

// warm reaches for the servers of the named paths, so that this need not wait for the builds.
func (s *services) warm(ctx context.Context, change input.Change) {
	for _, path := range change.NamedPaths() {
		s.servers.Warm(ctx, change.Settings(path, input.Choice{}))
	}
}

// interruption says why the run or one of its builds was cut short, or returns nil.
func (s *services) interruption(ctx context.Context) error {
	return cmp.Or(context.Cause(ctx), s.workers.Interruption())
}

// stage announces one, and returns the function that logs how long it took.
func (s *services) stage(ctx context.Context, name string) (done func()) {
	s.progress(name)
	started := time.Now()
	return func() { slog.DebugContext(ctx, "stage", "name", name, "took", time.Since(started)) }
}

func (s *services) progress(text string) {
	if s.options.Progress != nil {
		s.options.Progress(text)
	}
}

// references are the ways in which the deployers' own objects name others.
var references = flux.References

// discovery returns what package discover may use for a change.
func (s *services) discovery(change input.Change) discover.Options {
	o, forks := s.options, change.Config.Forks
	options := discover.Options{
		// A new deployer is added here.
		Tools: []deployer.Tool{
			flux.Tool{Workers: s.workers},
			argocd.Tool{Workers: s.workers, Plugins: change.Config.Plugins, Generators: change.Config.Generators},
			helmfile.Tool{Workers: s.workers},
		},
		Renderer: render.NewShared(s.workers, s.fetcher),
		Fetcher:  s.fetcher,
		Config:   change.Config,

		ReleasesOff:   !o.RenderCharts,
		HeadOnly:      o.HeadOnly,
		LoneManifests: change.InSandbox(),
		Server:        func(ctx context.Context, path string) helm.Capabilities { return s.describe(ctx, change, path) },
		UsesCluster: func(path string) bool {
			return o.HeadOnly || change.Settings(path, input.Choice{}).Mode != diff.ModeSandbox
		},
	}
	switch {
	case !o.RemoteBases:
		options.NoRemote = "remote bases are off"
	case o.Fork && !forks.RemoteBases:
		options.NoRemote = "remote bases are off; a fork needs forks.remoteBases in the base's " + config.FileName + ", as in forks: {remoteBases: true}"
	}
	switch {
	case !o.RenderCharts && !o.Helm:
		options.NoCharts = "charts are not rendered, as render-charts is off"
	case o.Fork && !forks.Helm:
		options.NoCharts = "charts are not rendered; a fork needs forks.helm in the base's " + config.FileName + ", as in forks: {helm: true}"
	}
	return options
}

func (s *services) asksCluster(settings plan.Settings) bool {
	return settings.Mode != diff.ModeSandbox && settings.Forbidden == nil && !s.options.HeadOnly
}

// describe returns what a chart sees of a target's server. The sandbox stands in for a cluster that cannot be asked.
func (s *services) describe(ctx context.Context, change input.Change, path string) helm.Capabilities {
	settings := change.Settings(path, input.Choice{})
	if s.asksCluster(settings) {
		if server, err := s.servers.Describe(ctx, settings); err == nil {
			return helm.Capabilities{KubeVersion: server.Version, APIVersions: server.Kinds.APIVersions()}
		}
	}
	settings.Mode, settings.Forbidden = diff.ModeSandbox, nil
	// A sandbox that does not start is reported with the verdicts.
	server, _ := s.servers.Describe(ctx, settings)
	return helm.Capabilities{KubeVersion: server.Version, Assumed: settings.KubeVersion == "", APIVersions: server.Kinds.APIVersions()}
}
