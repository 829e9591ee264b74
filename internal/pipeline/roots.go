package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/tree"
	"github.com/org/diffbot/render"
)

func (r *run) discoveredUnits(ctx context.Context, which selection) []*unit {
	targets := r.repo.change.Targets(ctx)
	units := r.pick(targets, which)
	if which == all {
		return units
	}
	return append(units, r.strayUnits(r.repo.change.Strays(targets), len(targets) == 0)...)
}

// pick returns the selected targets that the configuration does not exclude.
func (r *run) pick(targets []discover.Target, which selection) []*unit {
	var units []*unit
	var excluded []string
	for _, t := range targets {
		selected := which == all && t.Head != nil && !t.Head.Missing || which == affected && t.Affected
		if r.config.Excludes(t.Path) {
			if selected {
				excluded = append(excluded, t.Path)
			}
			continue
		}
		if r.repo.roots++; selected {
			u := r.targetUnit(t)
			u.discovered, units = true, append(units, u)
		}
	}
	if len(excluded) > 0 {
		r.report.Remarks = append(r.report.Remarks, config.FileName+" excludes these affected roots: "+plain.List(slices.Compact(excluded))+".")
	}
	return units
}

// strayUnits accounts for the changed files that no root reads. Where there are no roots at all,
// the manifests are applied by hand or by a script, and each is a target.
func (r *run) strayUnits(strays discover.Strays, rootless bool) []*unit {
	var units []*unit
	for _, name := range slices.Sorted(maps.Keys(strays.Broken)) {
		units = append(units, &unit{Target: diff.Target{Name: name, Path: name}, head: func(context.Context) (render.Result, error) {
			return render.Result{}, &render.Error{File: name, Line: strays.Broken[name].Line, Message: strays.Broken[name].Err.Error()}
		}})
	}
	excluded := func(name string) bool {
		return r.config.Excludes(name) || slices.ContainsFunc(kustomize.Parents(name), r.config.Excludes)
	}
	switch manifests := slices.DeleteFunc(strays.Manifests, excluded); {
	case rootless && r.defaultMode() == diff.ModeSandbox:
		for _, name := range manifests {
			units = append(units, r.targetUnit(r.repo.change.Named(nil, name)[0]))
		}
	case len(manifests) > 0:
		r.report.Warnings = append(r.report.Warnings, "No kustomization or deployer uses these changed manifests, so they were not checked: "+plain.List(manifests)+".")
	}
	if templates := slices.DeleteFunc(strays.Templates, excluded); len(templates) > 0 {
		r.report.Warnings = append(r.report.Warnings, "These changed files go into Helm charts or Jsonnet, which were not rendered: "+plain.List(templates)+".")
	}
	return units
}

func (r *run) namedUnits(ctx context.Context, which selection) []*unit {
	targets := r.repo.change.Targets(ctx)
	var units []*unit
	taken := func(name string) bool {
		return slices.ContainsFunc(units, func(u *unit) bool { return u.Name == name })
	}
	for _, given := range r.Paths {
		name, err := r.inRepository(given)
		if err != nil {
			units = append(units, &unit{Target: diff.Target{Name: given, Path: given}, head: failing(given, err.Error())})
			continue
		}
		var found []*unit
		if below := r.repo.change.Below(targets, name); len(below) > 1 {
			found = r.pick(below, which)
		} else {
			for _, t := range r.repo.change.Named(targets, name) {
				found = append(found, r.targetUnit(t))
			}
		}
		units = append(units, slices.DeleteFunc(found, func(u *unit) bool { return taken(u.Name) })...)
	}
	r.repo.unnamed = slices.DeleteFunc(targets, func(t discover.Target) bool { return !t.Affected || taken(t.Name) || r.config.Excludes(t.Path) })
	return units
}

// kubectlUnit takes -f or -k at two revisions. As with kubectl, no deployer has a say.
func (r *run) kubectlUnit() ([]*unit, error) {
	var names []string
	var base, head []source
	for _, given := range r.named() {
		name, err := r.inRepository(given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", given, err)
		}
		part := r.targetUnit(discover.Target{Name: name, Path: name, Base: existing(r.repo.base, name), Head: existing(r.repo.head, name)})
		names, base, head = append(names, name), append(base, part.base), append(head, part.head)
	}
	u := r.targetUnit(discover.Target{Name: strings.Join(names, ", "), Path: names[0]})
	u.base, u.head = joined(base), joined(head)
	return []*unit{u}, nil
}

func existing(fsys fs.FS, name string) *discover.Root {
	if _, _, err := tree.Resolve(fsys, name, nil); errors.Is(err, tree.ErrMissing) {
		return nil
	}
	return &discover.Root{Path: name}
}

// inRepository turns a path as the user gave it into one from the top of the repository.
func (r *run) inRepository(given string) (string, error) {
	name, err := filepath.Rel(r.repo.Root, r.absolute(given))
	if err != nil || !filepath.IsLocal(name) {
		return "", errors.New("it is outside the repository; compare it with a folder by --base-dir")
	}
	return name, nil
}

func (r *run) targetUnit(t discover.Target) *unit {
	u := &unit{Target: diff.Target{Name: t.Name, Path: t.Path}, found: t}
	u.read = func(name string) ([]byte, error) { return tree.ReadFile(r.repo.head, name) }
	side := func(root *discover.Root, head bool) source {
		if root == nil || root.Missing || root.Unrendered != "" {
			return nil
		}
		return func(ctx context.Context) (render.Result, error) { return r.repo.change.Build(ctx, *root, head) }
	}
	u.base, u.head = side(t.Base, false), side(t.Head, true)
	root := cmp.Or(t.Head, t.Base)
	switch {
	case root == nil:
		u.head = failing(t.Path, "no such file or folder, in the base or the head")
	case root.Unrendered != "":
		u.base, u.Warnings = nil, append(u.Warnings, "Its objects were not checked: "+root.Unrendered+".")
	case t.Head != nil && t.Head.Missing && (t.Base == nil || t.Base.Path != t.Path):
		u.head = failing(t.Path, fmt.Sprintf("no such folder, but %s names it", manifest.IDOf(t.Head.Deployer)))
	case t.Head != nil && t.Head.Missing:
		u.Remarks = append(u.Remarks, fmt.Sprintf("The folder is gone, but %s still names it. Its sync fails until that is removed too.", manifest.IDOf(t.Head.Deployer)))
	case t.ChangesCluster():
		u.base, u.Warnings = nil, append(u.Warnings, "Its deployer now names another cluster, where all of it is taken to be new. The old cluster keeps what it has.")
	case t.ReplacesDeployer():
		u.Warnings = append(u.Warnings, fmt.Sprintf("%s gives way to %s. Deleting the old one deletes what it deployed, volumes too, unless it is first set to leave that behind.",
			manifest.IDOf(t.Base.Deployer), manifest.IDOf(t.Head.Deployer)))
	case t.Base != nil && t.Base.Path != t.Path:
		u.Remarks = append(u.Remarks, "It moved here from "+t.Base.Path+".")
	case r.isIgnored(t.Path):
		// The base would be read from the same folder on disk, and nothing would ever differ.
		u.base, u.Remarks = nil, append(u.Remarks, "Git ignores it, so it has no base and all of it is new.")
	}
	return u
}

func (r *run) isIgnored(name string) bool {
	resolved, _, err := tree.Resolve(r.repo.head, name, nil)
	return err == nil && !r.repo.head.Has(resolved)
}
