package discover

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
)

var (
	examplePath  = regexp.MustCompile(`(?i)(^|/)(docs?|examples?|samples?|testdata)/|[.-](example|sample)\.ya?ml$`)
	renderedPath = regexp.MustCompile(`(?i)(^|/)[._]?(rendered|hydrated)[^/]*/`)
	helmHeader   = regexp.MustCompile(`(?m)^# Source: \S+/templates/`)
)

// undeployedRoots returns the kustomizations that no deployer names, where deployers account for the rest of the
// repository. Where they do not, such a root is most likely deployed from outside it.
func undeployedRoots(head *graph, pairs []pair) map[string]bool {
	deployed, unnamed := map[string]bool{}, map[string]bool{}
	for _, p := range pairs {
		if p.isRoot() && p.app().deployer != nil {
			deployed[p.app().path] = true
		} else if isUnnamed(p) {
			unnamed[p.app().path] = true
		}
	}
	if len(unnamed) == 0 || len(unnamed) > len(deployed) || len(uninstalledChartsOfApps(head, pairs)) > 0 {
		return nil
	}
	for dir := range unnamed {
		unnamed[dir] = !slices.ContainsFunc(pairs, func(p pair) bool { return mayDeploy(p.app(), dir) })
	}
	return unnamed
}

// isUnnamed reports whether a pair is a kustomization that no deployer, argument or configuration names.
// One that holds deployers is where deploying starts.
func isUnnamed(p pair) bool {
	a := p.app()
	isNamed := a.named || a.graph.Config.HasTarget(a.path)
	return a.start == plainRoot && !isNamed && !slices.ContainsFunc(p.sides(), mayDeclare)
}

// mayDeploy reports whether what is unknown of an app may lead to a folder.
func mayDeploy(a *app, dir string) bool {
	switch {
	case len(a.MayRead) > 0:
		return mayRead(a, dir)
	case len(a.Sources) == 0:
		return !a.isRelease() && mayName(a.deployer, dir)
	case a.objects == nil || !a.objects.borrowed || !mayDeclare(a):
		return false
	}
	// It does not build, so its deployers count as they are written.
	var written []*manifest.Manifest
	for file := range a.inputs.manifests {
		for _, kind := range a.graph.kinds.deployers {
			written = append(written, a.graph.written(file, kind, "")...)
		}
	}
	return len(written) == 0 || slices.ContainsFunc(written, func(m *manifest.Manifest) bool { return mayName(m, dir) })
}

// mayName reports whether a folder fits a deployer's path up to its first variable. Without a path, any does.
func mayName(deployer *manifest.Manifest, dir string) bool {
	fixed, _, _ := strings.Cut(manifest.String(deployer.Object.Object, "spec", "path"), "$")
	return strings.HasPrefix(dir+"/", strings.TrimLeft(fixed, "./"))
}

func mayRead(a *app, name string) bool {
	return slices.ContainsFunc(a.MayRead, func(prefix string) bool { return strings.HasPrefix(name+"/", prefix) })
}

// startsFrom reports whether a pair is one of some roots, or is declared in one.
func (p pair) startsFrom(roots map[string]bool) bool {
	top := p.app()
	if above := top.ancestors(); len(above) > 0 {
		top = above[len(above)-1]
	}
	return top.start == plainRoot && roots[top.path]
}

// isForReading reports whether a file is an example, or a committed copy of what the selected pairs render.
func isForReading(head *graph, name string, selected []pair) bool {
	isHelmOutput := helmHeader.Match(head.summary(name).text) || helmHeader.Match(head.other.summary(name).text)
	chartChanges := slices.ContainsFunc(selected, func(p pair) bool { return p.app().isRelease() || p.app().rendersChart() })
	isCopy := isHelmOutput && chartChanges || renderedPath.MatchString(name) && len(selected) > 0
	return isCopy || examplePath.MatchString(name)
}

// newUnnamedRoots returns the kustomizations that the change adds beside deployers which do not name them.
func newUnnamedRoots(pairs, selected []pair) []string {
	if !slices.ContainsFunc(pairs, func(p pair) bool { return p.app().deployer != nil && !p.app().isRelease() }) {
		return nil
	}
	var dirs []string
	for _, p := range selected {
		dir := p.app().path
		mayBeNamed := func(other pair) bool { return mayRead(other.app(), dir) }
		if p.base == nil && isUnnamed(p) && !slices.ContainsFunc(pairs, mayBeNamed) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
