// Package pipeline takes a change through the stages, from paths and revisions to a report.
//
//	inputs.go    what to compare: Git revisions (repository.go) or plain paths (paths.go) → units
//	settings.go  flags and .diffbot.yaml → how each unit is judged
//	render.go    a unit → its objects on both sides
//	moves.go     objects that pass from one unit to another
//	judge.go     a rendered unit → a target of the report
//	remarks.go   what its deployer makes of that
package pipeline

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/render"
)

// Options say what to compare and how. Most are the flags of "diffbot diff".
type Options struct {
	// Dir is the folder that paths are relative to.
	Dir                 string
	Paths               []string
	Base, Head, BaseDir string

	// Files and Kustomization are kubectl's -f and -k.
	Files               []string
	Kustomization       string
	Stdin               io.Reader
	Recursive           bool
	Selector, Namespace string
	ServerSide          bool
	FieldManager        string

	Mode, Context, KubeVersion string
	Kubeconfig                 cluster.Kubeconfig
	Force, FullRecreate        bool
	CRDs                       []string
	RemoteBases, Helm          bool
	Timeout                    time.Duration

	// ConfigFrom is the commit that .diffbot.yaml is read from, if not the head.
	ConfigFrom string
	// Fork means that the head is a stranger's.
	Fork bool

	Sandboxes predict.Sandboxes
	// Progress, if set, is told what is going on. It is called from several goroutines.
	Progress func(string)
}

// DefaultTimeout bounds a run whose options do not.
const DefaultTimeout = 15 * time.Minute

// A run is one call of this package.
type run struct {
	Options
	config   config.Config
	renderer *render.Renderer
	runner   *predict.Runner
	report   diff.Report
	repo     *repository
	crdFiles once.Map[string, []*manifest.Object]
	cleanups []func()
	// keepObjects keeps those of a target even when both sides are the same.
	keepObjects bool
}

func start(ctx context.Context, options Options) (context.Context, *run) {
	if options.Timeout == 0 {
		options.Timeout = DefaultTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("the run timed out after %v", options.Timeout))
	r := &run{
		Options: options, renderer: render.New(),
		runner: &predict.Runner{Kubeconfig: options.Kubeconfig, Sandboxes: options.Sandboxes},
		report: diff.Report{SchemaVersion: diff.SchemaVersion, Targets: []diff.Target{}},
	}
	r.cleanups = []func(){cancel, r.runner.Close, r.renderer.Close}
	return ctx, r
}

func (r *run) close() {
	for _, cleanup := range r.cleanups {
		cleanup()
	}
}

// Run returns the report on a change. A fault in one target is part of the report; the error is for
// one that leaves no target to report on.
func Run(ctx context.Context, options Options) (diff.Report, error) {
	ctx, r := start(ctx, options)
	defer r.close()
	units, err := r.units(ctx, affected)
	if err != nil {
		return r.report, err
	}
	for _, u := range units {
		r.runner.Connect(ctx, u.job)
	}
	r.each("Building", units, func(u *unit) { r.render(ctx, u) })
	bystanders := r.bystanders(ctx, units)
	r.noteIgnoredFiles()
	// The workers' memory is better spent on the sandbox.
	r.renderer.Close()
	r.followMoves(slices.Concat(units, bystanders))
	r.each("Checking", units, func(u *unit) { r.judge(ctx, u) })
	for _, u := range units {
		r.report.Targets = append(r.report.Targets, u.Target)
	}
	return r.report, nil
}

// each works on several units at once. The renderer and the servers bound the real concurrency.
func (r *run) each(verb string, units []*unit, work func(*unit)) {
	const atOnce = 8
	var done atomic.Int64
	var running sync.WaitGroup
	slots := make(chan struct{}, atOnce)
	for _, u := range units {
		slots <- struct{}{}
		r.progress(fmt.Sprintf("%s %s (%d of %d done)", verb, u.Name, done.Load(), len(units)))
		running.Go(func() {
			work(u)
			done.Add(1)
			<-slots
		})
	}
	running.Wait()
}

func (r *run) progress(text string) {
	if r.Progress != nil {
		r.Progress(text)
	}
}
