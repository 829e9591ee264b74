package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/helm"
)

// An Output is what building an app gives. It may have manifests even if it is incomplete.
type Output struct {
	Manifests []*manifest.Manifest
	// Err says why the deployer would fail, and Unknown why diffbot cannot tell what it would deploy.
	Err     error
	Unknown string
	// Unavailable means that Unknown is about something that could not be downloaded, and Missing that Err
	// is about a path that does not exist.
	Unavailable, Missing bool
	// Plugin means that Unknown is about a plugin.
	Plugin bool
	// LacksLocal is as in [render.Output].
	LacksLocal bool

	Files, Undefined []string
	Warnings         []finding.Warning
	Downloads        render.Downloads
	// Chart is the first one among its sources, and Request is how that was rendered.
	Chart   *helm.Info
	Request render.Request
}

// Complete reports whether it has all that the deployer would apply.
func (o Output) Complete() bool { return o.Err == nil && o.Unknown == "" }

// LacksDownload reports whether a download is all that it is known to lack.
func (o Output) LacksDownload() bool {
	return o.Unavailable || o.Err != nil && !render.IsFault(o.Err) && len(o.Manifests) > 0
}

// Build renders the sources of an app.
func (x *Explorer) Build(ctx context.Context, a *Node) Output {
	if a.Error != "" {
		origin := a.Deployer.Origin
		message := a.Deployer.ID().String() + ": " + a.Error
		return Output{Err: &render.Error{File: cmp.Or(origin.File, a.Path), Line: origin.Line, Message: message, Interrupted: a.Interrupted}}
	}
	out := Output{Unknown: a.Unknown, Plugin: a.Unknown != "" && a.NeedsPlugin}
	for _, source := range a.Sources {
		// The other sources of an unknown app only say what it would read.
		isKnown := a.Unknown == "" || source.Known || source.Format == deployer.FormatGenerated
		if !isKnown {
			continue
		}
		result, request, err := buildSource(ctx, x, a, source)
		switch {
		case render.IsUnavailable(err):
			if failed, ok := errors.AsType[*render.Error](err); ok && out.Unknown == "" {
				out.Plugin = failed.Plugin
			}
			out.Unknown, out.Unavailable = cmp.Or(out.Unknown, err.Error()), true
		case errors.Is(err, fs.ErrNotExist) && isClusterContested(x, a):
			const format = "%s does not exist. If the cluster %s is not registered in the namespace %s, " +
				"give its entry in %s the namespace that it is registered in"
			out.Unknown, out.Missing = fmt.Sprintf(format, source.Path, a.Cluster, a.Deployer.GetNamespace(), config.FileName), true
		case errors.Is(err, fs.ErrNotExist):
			out.Err, out.Missing = cmp.Or(out.Err, missingPath(a, source)), true
		case err != nil:
			out.Err = cmp.Or(out.Err, a.Revision.ShownError(err))
		}
		out.Manifests = append(out.Manifests, withOrigins(a, result.Manifests)...)
		out.Downloads = out.Downloads.Join(result.Downloads)
		out.LacksLocal = out.LacksLocal || result.LacksLocal
		out.Files = append(out.Files, result.Files...)
		out.Undefined = append(out.Undefined, result.Undefined...)
		out.Warnings = append(out.Warnings, result.Warnings...)
		if out.Chart == nil && result.Chart != nil {
			out.Chart, out.Request = result.Chart, request
		}
	}
	return out
}

// isClusterContested reports whether an app is generated for a cluster of the configuration, and a deployer in another
// namespace gets an app of the same name for it. The cluster is then most likely registered with only one of them.
func isClusterContested(x *Explorer, a *Node) bool {
	isListed := slices.ContainsFunc(x.Config.Clusters, func(c deployer.Cluster) bool { return c.Name == a.Cluster && c.Namespace == "" })
	return isListed && a.Parent != nil && a.Parent.generates() && slices.ContainsFunc(graphOf(x, a.Revision).Nodes, func(other *Node) bool {
		return other.Deployer != nil && other.Cluster == a.Cluster &&
			other.Deployer.GetName() == a.Deployer.GetName() && other.Deployer.GetNamespace() != a.Deployer.GetNamespace()
	})
}

func missingPath(a *Node, source deployer.Source) error {
	message := tree.ErrMissing.Error()
	if a.Deployer != nil {
		message = fmt.Sprintf("no such folder, but %s names it", a.Deployer.ID())
	}
	return &render.Error{File: a.Revision.Shown(source.Path), Message: message}
}

// buildSource renders a chart again as long as it asks for an API that a CRD of the cluster turns out to serve.
func buildSource(ctx context.Context, x *Explorer, a *Node, source deployer.Source) (render.Output, render.Request, error) {
	if source.Format == deployer.FormatGenerated {
		return render.Output{Manifests: source.Generated}, render.Request{}, nil
	}
	var apis []string
	for {
		result, request, err := buildWith(ctx, x, a, source, apis)
		if result.Chart == nil {
			return result, request, err
		}
		more := definedAPIs(ctx, x, a, sets.List(sets.New(result.Chart.AsksFor...).Delete(apis...)))
		if len(more) == 0 {
			return result, request, err
		}
		apis = slices.Concat(apis, more)
	}
}

func newRequest(x *Explorer, a *Node, source deployer.Source, moreAPIs []string) render.Request {
	request := render.Request{Files: a.Revision.FS, Source: source, NoRemote: x.NoRemote, NoCharts: x.NoCharts}
	if x.history != nil {
		request.Pinned = x.history.Files
	}
	if x.ReleasesOff && source.Chart != nil {
		request.NoCharts = cmp.Or(x.NoCharts, "charts are not rendered, as render-charts is off")
	}
	request.Capabilities = func(ctx context.Context) helm.Capabilities {
		server := x.Server(ctx, a.Path)
		server.APIVersions = slices.Concat(server.APIVersions, usedAPIs(x, a), moreAPIs)
		return server
	}
	return request
}

func buildWith(ctx context.Context, x *Explorer, a *Node, source deployer.Source, moreAPIs []string) (render.Output, render.Request, error) {
	r := a.Revision
	request := newRequest(x, a, source, moreAPIs)
	request.ExpectedFiles = len(r.InputsOf(source).Files)
	variant := ""
	if r.IsChart(source) || len(r.InputsOf(source).Trees) > 0 {
		settings := x.Config.For(a.Path)
		variant = fmt.Sprint(settings.Context, settings.KubeVersion, usedAPIs(x, a), moreAPIs)
	}
	result, err := buildOnce(ctx, x, a, variant, request)
	return result, request, err
}

// buildOnce shares the result among the apps, clusters and sides for which it must be the same.
// variant tells apart what the source does not.
func buildOnce(ctx context.Context, x *Explorer, a *Node, variant string, request render.Request) (render.Output, error) {
	r, source := a.Revision, request.Source
	slots := x.buildSlots
	if r.IsChart(source) || !files.IsLocal(source) {
		// These mostly wait for a download.
		slots = x.downloadSlots
	}
	return x.built.Get(buildKey(r, variant, source), func() (render.Output, error) {
		if err := slots.Acquire(ctx, 1); err != nil {
			return render.Output{}, &render.Error{File: a.Path, Message: context.Cause(ctx).Error(), Interrupted: true}
		}
		defer slots.Release(1)
		ctx, cancel := withShareOfTime(ctx)
		defer cancel()
		started := time.Now()
		result, err := x.Renderer.Render(ctx, request)
		slog.DebugContext(ctx, "built", "path", a.Path, "app", a.Name(), "head", r.IsHead(), "objects", len(result.Manifests), "took", time.Since(started))
		return result, err
	})
}

// buildKey is the same on both sides for a source that the change does not reach.
func buildKey(r *files.Revision, variant string, source deployer.Source) string {
	return fmt.Sprint(r.IsHead() && r.Change.Differs(source), variant, files.Encode(source))
}

// withShareOfTime gives one build half of the time that is left, so that the other targets still get their verdicts.
func withShareOfTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Deadline()
	if !limited {
		return context.WithCancel(ctx)
	}
	share := time.Until(deadline) / 2
	cause := fmt.Errorf("the build timed out after %v, which was half of the time that --timeout left", share.Round(time.Millisecond))
	return context.WithTimeoutCause(ctx, share, cause)
}

// withOrigins points what comes from elsewhere to its deployer object, and names files as the report shows them.
func withOrigins(a *Node, manifests []*manifest.Manifest) []*manifest.Manifest {
	placed := slices.Clone(manifests)
	for i, m := range manifests {
		origin := m.Origin
		if origin.File != "" {
			origin.File = a.Revision.Shown(origin.File)
		} else if a.Deployer != nil {
			origin = a.Deployer.Origin
		}
		if origin != m.Origin {
			moved := *m
			moved.Origin = origin
			placed[i] = &moved
		}
	}
	return placed
}

// Cause says why it is not complete.
func (o Output) Cause() string {
	if o.Err != nil {
		return o.Err.Error()
	}
	return strings.TrimSuffix(o.Unknown, ".")
}
