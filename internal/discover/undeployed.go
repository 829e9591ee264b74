package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/kube/manifest"
)

var (
	examplePath  = regexp.MustCompile(`(?i)(^|/)(docs?|examples?|samples?|testdata)/|[.-](example|sample)\.ya?ml$`)
	renderedPath = regexp.MustCompile(`(?i)(^|/)[._]?(rendered|hydrated)[^/]*/`)
	helmHeader   = regexp.MustCompile(`(?m)^# Source: \S+/templates/`)
)

// undeployedRoots returns the kustomizations that no deployer names, where deployers account for the rest of the
// repository. Where they do not, such a root is most likely deployed from outside it.
func undeployedRoots(x *graph.Explorer, pairs []pair) map[string]bool {
	deployed, unnamed := map[string]bool{}, map[string]bool{}
	for _, p := range pairs {
		if p.isRoot() && p.app().Deployer != nil {
			deployed[p.app().Path] = true
		} else if isUnnamed(x, p) {
			unnamed[p.app().Path] = true
		}
	}
	if len(unnamed) == 0 || len(unnamed) > len(deployed) || slices.ContainsFunc(pairs, pair.isGuessed) {
		return nil
	}
	deployedTops := map[string]bool{}
	for dir := range deployed {
		deployedTops[topFolder(dir)] = true
	}
	for dir := range unnamed {
		// Deployers that name only half of the roots say nothing about a part of the repository where they have none.
		isAccountedFor := len(deployed) > len(unnamed) || deployedTops[topFolder(dir)]
		unnamed[dir] = isAccountedFor && !slices.ContainsFunc(pairs, func(p pair) bool { return mayDeploy(x, p.app(), dir) })
	}
	return unnamed
}

func topFolder(dir string) string {
	top, _, _ := strings.Cut(dir, "/")
	return top
}

// isUnnamed reports whether a pair is a kustomization that no deployer, argument or configuration names.
// One that holds deployers is where deploying starts.
func isUnnamed(x *graph.Explorer, p pair) bool {
	a := p.app()
	isNamed := a.Named || x.Config.HasTarget(a.Path)
	return a.Root == graph.PlainRoot && !isNamed && !slices.ContainsFunc(p.sides(), x.MayDeclare)
}

// mayDeploy reports whether what is unknown of an app may lead to a folder.
func mayDeploy(x *graph.Explorer, a *graph.Node, dir string) bool {
	switch {
	case len(a.MayRead) > 0:
		return mayRead(a, dir)
	case len(a.Sources) == 0:
		return !a.IsRelease && mayName(a.Deployer, dir)
	case a.Objects == nil || !a.Objects.Borrowed || !x.MayDeclare(a):
		return false
	}
	// It does not build, so its deployers count as they are written.
	var written []*manifest.Manifest
	for file := range a.Inputs.Manifests {
		for _, kind := range x.Kinds.Deployers {
			written = append(written, a.Revision.Written(file, kind, "")...)
		}
	}
	return len(written) == 0 || slices.ContainsFunc(written, func(m *manifest.Manifest) bool { return mayName(m, dir) })
}

// mayName reports whether a folder fits a deployer's path up to its first variable. Without a path, any does.
func mayName(object *manifest.Manifest, dir string) bool {
	fixed, _, _ := strings.Cut(manifest.String(object.Object.Object, "spec", "path"), "$")
	return strings.HasPrefix(dir+"/", deployer.PathPrefix(fixed))
}

func mayRead(a *graph.Node, name string) bool {
	return slices.ContainsFunc(a.MayRead, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix) })
}

// startsFrom reports whether a pair is one of some roots, or is declared in one.
func (p pair) startsFrom(roots map[string]bool) bool {
	top := p.app()
	if above := top.Ancestors(); len(above) > 0 {
		top = above[len(above)-1]
	}
	return top.Root == graph.PlainRoot && roots[top.Path]
}

// isForReading reports whether a file is an example, or a committed copy of what the selected pairs render.
func isForReading(head *graph.Graph, name string, selected []pair) bool {
	isHelmOutput := helmHeader.Match(head.Summary(name).Text) || helmHeader.Match(head.Other().Summary(name).Text)
	chartChanges := slices.ContainsFunc(selected, func(p pair) bool { return p.app().IsRelease || p.app().RendersChart() })
	isCopy := isHelmOutput && chartChanges || renderedPath.MatchString(name) && len(selected) > 0
	return isCopy || examplePath.MatchString(name)
}

// newUnnamedRoots returns the kustomizations that the change adds beside deployers which do not name them.
func newUnnamedRoots(x *graph.Explorer, pairs, selected []pair) []string {
	if !slices.ContainsFunc(pairs, func(p pair) bool { return p.app().Deployer != nil && !p.app().IsRelease }) {
		return nil
	}
	var dirs []string
	for _, p := range selected {
		dir := p.app().Path
		mayBeNamed := func(other pair) bool { return mayRead(other.app(), dir) }
		if p.base == nil && isUnnamed(x, p) && !slices.ContainsFunc(pairs, mayBeNamed) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
