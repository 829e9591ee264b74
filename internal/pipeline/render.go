package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/render"
)

func (r *run) build(ctx context.Context, fsys fs.FS, root discover.Root) (render.Result, error) {
	return r.buildAs(ctx, fsys, root, root.Path)
}

// buildAs renders a root with the settings that the configuration has for a name.
func (r *run) buildAs(ctx context.Context, fsys fs.FS, root discover.Root, name string) (render.Result, error) {
	options := render.Options{
		Deployer: root.Deployer, Variables: map[string]string{}, MoreVariables: root.MoreVariables,
		Recursive:    r.Recursive || len(r.Files) == 0,
		RemoteBases:  r.RemoteBases && (!r.Fork || r.config.Forks.RemoteBases),
		Helm:         r.Helm && (!r.Fork || r.config.Forks.Helm),
		LoadAnywhere: r.config.LoadAnywhere() || root.LoadAnywhere && r.config.LoadRestrictor == "",
	}
	// The configuration supplies what the cluster would. What the repository says comes first, so
	// that an edit to it shows.
	configured := r.config.For(name).Variables
	maps.Copy(options.Variables, configured)
	maps.Copy(options.Variables, root.Variables)
	options.MoreVariables = options.MoreVariables || len(configured) > 0 && !root.Spec.Build.Substitute
	result, err := r.renderer.Build(ctx, fsys, root.Path, options)
	if fault := (*render.Error)(nil); r.Fork && errors.As(err, &fault) {
		fault.Message = forkHints.Replace(fault.Message)
	}
	return result, err
}

var forkHints = strings.NewReplacer(
	"remote bases are off", "remote bases are off; a fork needs forks.remoteBases in the base's "+config.FileName,
	"--enable-helm or the input enable-helm", "the input enable-helm and, for a fork, forks.helm in the base's "+config.FileName,
)

// render builds both sides of a unit at once.
func (r *run) render(ctx context.Context, u *unit) {
	var base, head render.Result
	var baseErr, headErr error
	var building sync.WaitGroup
	if u.base != nil {
		building.Go(func() { base, baseErr = u.base(ctx) })
	}
	if u.head != nil {
		head, headErr = u.head(ctx)
	}
	building.Wait()
	if headErr == nil && baseErr != nil && ctx.Err() != nil {
		head, headErr = render.Result{}, context.Cause(ctx)
	}
	if headErr == nil && u.base == nil && r.likeKubectl() {
		if headErr = r.checkAsKubectl(head); headErr != nil {
			head = render.Result{}
		}
	}
	if headErr != nil {
		u.fail(headErr)
		// What is missing from a broken head is not known to be removed.
		base.Objects = keep(base.Objects, ids(head.Objects))
	} else if baseErr != nil {
		u.baseBroken = true
		u.Warnings = append(u.Warnings, "The base does not build, so the head is shown on its own and no delete can be seen: "+baseErr.Error()+".")
	}
	u.manifests = head.Manifests
	u.job.Base.Objects, u.job.Head.Objects = r.selected(base.Objects, head.Objects)
	u.job.Base.Unresolved, u.job.Head.Unresolved = base.Unresolved, head.Unresolved
	if u.Mode == diff.ModeSandbox && u.job.Base.Sync.Namespace == u.job.Head.Sync.Namespace && !r.keepObjects && slices.EqualFunc(base.Objects, head.Objects, manifest.Same) {
		// Hundreds of targets may be waiting in memory.
		u.job.Base.Objects, u.job.Head.Objects = nil, nil
	}
}

// checkAsKubectl refuses the slips that kubectl does, which would otherwise read as "no changes" or go unnoticed.
func (r *run) checkAsKubectl(given render.Result) error {
	if len(r.Files) > 0 && len(given.Manifests) == 0 {
		return errors.New("there is no .yaml, .yml or .json file there; -R also reads subfolders")
	}
	for _, o := range given.Objects {
		if namespace := o.GetNamespace(); r.Namespace != "" && namespace != "" && namespace != r.Namespace && !manifest.ClusterScoped(manifest.KindOf(o)) {
			return fmt.Errorf("%s names another namespace than --namespace %s", manifest.IDOf(o), r.Namespace)
		}
	}
	return nil
}

func (u *unit) fail(err error) {
	if u.Error != "" {
		u.Error += "; "
	}
	u.Error += err.Error()
	if fault := (*render.Error)(nil); errors.As(err, &fault) {
		u.ErrorSource = &diff.Source{File: fault.File, Line: fault.Line}
	}
}

// selected applies --selector. An object whose labels change goes by those of the head.
func (r *run) selected(base, head []*manifest.Object) (_, _ []*manifest.Object) {
	selector, _ := labels.Parse(r.Selector)
	if selector.Empty() {
		return base, head
	}
	wanted := map[manifest.ID]bool{}
	for _, o := range slices.Concat(base, head) {
		wanted[manifest.IDOf(o)] = selector.Matches(labels.Set(o.GetLabels()))
	}
	return keep(base, wanted), keep(head, wanted)
}

func ids(objects []*manifest.Object) map[manifest.ID]bool {
	set := map[manifest.ID]bool{}
	for _, o := range objects {
		set[manifest.IDOf(o)] = true
	}
	return set
}

func keep(objects []*manifest.Object, wanted map[manifest.ID]bool) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !wanted[manifest.IDOf(o)] })
}
