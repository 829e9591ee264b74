package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/helm"
)

// An output is what building an app gives. It may have manifests even if it is incomplete.
type output struct {
	manifests []*manifest.Manifest
	// err says why the deployer would fail, and unknown why diffbot cannot tell what it would deploy.
	err     error
	unknown string
	// unavailable means that unknown is about something that could not be downloaded, and missing that err
	// is about a path that does not exist.
	unavailable, missing bool
	// plugin means that unknown is about a plugin.
	plugin bool

	files, undefined []string
	warnings         []finding.Warning
	downloads        render.Downloads
	// chart is the first one among its sources, and request is how that was rendered.
	chart   *helm.Info
	request render.Request
}

func (o output) complete() bool { return o.err == nil && o.unknown == "" }

func buildApp(ctx context.Context, a *app) output {
	var out output
	switch {
	case a.Error != "":
		origin := a.deployer.Origin
		return output{err: &render.Error{File: cmp.Or(origin.File, a.path), Line: origin.Line, Message: a.deployer.ID().String() + ": " + a.Error}}
	case a.Unknown != "":
		out.unknown, out.plugin = a.Unknown, a.NeedsPlugin
	}
	for _, source := range a.Sources {
		// The sources of an unknown app only say what it would read, but what was generated is known.
		if a.Unknown != "" && source.Format != deployer.FormatGenerated {
			continue
		}
		result, request, err := buildSource(ctx, a, source)
		switch {
		case render.IsUnavailable(err):
			if failed, ok := errors.AsType[*render.Error](err); ok && out.unknown == "" {
				out.plugin = failed.Plugin
			}
			out.unknown, out.unavailable = cmp.Or(out.unknown, err.Error()), true
		case errors.Is(err, fs.ErrNotExist) && isClusterContested(a):
			const format = "%s does not exist. If the cluster %s is not registered in the namespace %s, " +
				"give its entry in %s the namespace that it is registered in"
			out.unknown, out.missing = fmt.Sprintf(format, source.Path, a.Cluster, a.deployer.GetNamespace(), config.FileName), true
		case errors.Is(err, fs.ErrNotExist):
			out.err, out.missing = cmp.Or(out.err, missingPath(a, source)), true
		case err != nil:
			out.err = cmp.Or(out.err, a.graph.shownError(err))
		}
		out.manifests = append(out.manifests, withOrigins(a, result.Manifests)...)
		out.downloads = out.downloads.Join(result.Downloads)
		out.files = append(out.files, result.Files...)
		out.undefined = append(out.undefined, result.Undefined...)
		out.warnings = append(out.warnings, result.Warnings...)
		if out.chart == nil && result.Chart != nil {
			out.chart, out.request = result.Chart, request
		}
	}
	return out
}

// isClusterContested reports whether an app is generated for a cluster of the configuration, and a deployer in another
// namespace gets an app of the same name for it. The cluster is then most likely registered with only one of them.
func isClusterContested(a *app) bool {
	isListed := slices.ContainsFunc(a.graph.Config.Clusters, func(c deployer.Cluster) bool { return c.Name == a.Cluster && c.Namespace == "" })
	return isListed && a.parent != nil && a.parent.generates() && slices.ContainsFunc(a.graph.apps, func(other *app) bool {
		return other.deployer != nil && other.Cluster == a.Cluster &&
			other.deployer.GetName() == a.deployer.GetName() && other.deployer.GetNamespace() != a.deployer.GetNamespace()
	})
}

func missingPath(a *app, source deployer.Source) error {
	message := tree.ErrMissing.Error()
	if a.deployer != nil {
		message = fmt.Sprintf("no such folder, but %s names it", a.deployer.ID())
	}
	return &render.Error{File: a.graph.shown(source.Path), Message: message}
}

// buildSource renders a chart a second time if it asks for an API that a CRD of the cluster turns out to serve.
func buildSource(ctx context.Context, a *app, source deployer.Source) (render.Output, render.Request, error) {
	if source.Format == deployer.FormatGenerated {
		return render.Output{Manifests: source.Generated}, render.Request{}, nil
	}
	result, request, err := buildWith(ctx, a, source, nil)
	if result.Chart == nil {
		return result, request, err
	}
	if more := definedAPIs(ctx, a, result.Chart.AsksFor); len(more) > 0 {
		return buildWith(ctx, a, source, more)
	}
	return result, request, err
}

func newRequest(a *app, source deployer.Source, moreAPIs []string) render.Request {
	g := a.graph
	request := render.Request{Files: g.fsys, Source: source, NoRemote: g.NoRemote, NoCharts: g.NoCharts}
	if g.history != nil {
		request.Pinned = g.history.Files
	}
	if g.ReleasesOff && source.Chart != nil {
		request.NoCharts = cmp.Or(g.NoCharts, "charts are not rendered, as render-charts is off")
	}
	request.Capabilities = func(ctx context.Context) helm.Capabilities {
		server := g.Server(ctx, a.path)
		server.APIVersions = slices.Concat(server.APIVersions, usedAPIs(a), moreAPIs)
		return server
	}
	return request
}

func buildWith(ctx context.Context, a *app, source deployer.Source, moreAPIs []string) (render.Output, render.Request, error) {
	g := a.graph
	request := newRequest(a, source, moreAPIs)
	variant := ""
	if g.isChart(source) || len(g.inputsOf(source).trees) > 0 {
		settings := g.Config.For(a.path)
		variant = fmt.Sprint(settings.Context, settings.KubeVersion, usedAPIs(a), moreAPIs)
	}
	result, err := buildOnce(ctx, a, variant, request)
	return result, request, err
}

// buildOnce shares the result among the apps, clusters and sides for which it must be the same.
// variant tells apart what the source does not.
func buildOnce(ctx context.Context, a *app, variant string, request render.Request) (render.Output, error) {
	g, source := a.graph, request.Source
	slots := g.buildSlots
	if g.isChart(source) || !isLocal(source) {
		// These mostly wait for a download.
		slots = g.downloadSlots
	}
	return g.built.Get(fmt.Sprint(g.isHead && g.differs(source), variant, encode(source)), func() (render.Output, error) {
		if err := slots.Acquire(ctx, 1); err != nil {
			return render.Output{}, &render.Error{File: a.path, Message: context.Cause(ctx).Error()}
		}
		defer slots.Release(1)
		ctx, cancel := withShareOfTime(ctx)
		defer cancel()
		started := time.Now()
		result, err := g.Renderer.Render(ctx, request)
		slog.DebugContext(ctx, "built", "path", a.path, "app", a.name(), "head", g.isHead, "objects", len(result.Manifests), "took", time.Since(started))
		return result, err
	})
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
func withOrigins(a *app, manifests []*manifest.Manifest) []*manifest.Manifest {
	placed := slices.Clone(manifests)
	for i, m := range manifests {
		origin := m.Origin
		if origin.File != "" {
			origin.File = a.graph.shown(origin.File)
		} else if a.deployer != nil {
			origin = a.deployer.Origin
		}
		if origin != m.Origin {
			moved := *m
			moved.Origin = origin
			placed[i] = &moved
		}
	}
	return placed
}

// shown returns a path as the report names it. Outside a repository, that is from the working folder.
func (r *revision) shown(name string) string {
	switch {
	case r.top == "" || path.IsAbs(name):
		return name
	case tree.Within(name, r.top):
		return path.Clean(strings.TrimPrefix(name+"/", r.top+"/"))
	}
	return "/" + name
}

func (r *revision) shownError(err error) error {
	failed, ok := errors.AsType[*render.Error](err)
	if !ok || r.top == "" || r.top == "." {
		return err
	}
	return &render.Error{File: r.shown(failed.File), Line: failed.Line, Message: strings.ReplaceAll(failed.Message, r.top+"/", "")}
}
