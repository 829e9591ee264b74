package discover

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/directory"
	"github.com/org/diffbot/render/kustomize"
)

// explore finds the apps of both revisions, starting from what is most certain to be deployed.
// Each step leaves to the next only what no app reads on either side: a root that the change takes out
// of a deployer's hands is removed, and does not live on as a plain one.
func explore(ctx context.Context, base, head *graph) {
	graphs := []*graph{base, head}
	written := slices.Concat(writtenApps(ctx, base), writtenApps(ctx, head))
	descend(ctx, slices.Concat(bootstraps(written), configuredReleases(base), configuredReleases(head)))

	tops := slices.Concat(topKustomizations(base.revision, base.kinds), topKustomizations(head.revision, head.kinds))
	slices.Sort(tops)
	tops = slices.Compact(tops)
	descend(ctx, plainRoots(ctx, graphs, tops, inputsOfAll(written)))
	// A file that another loose file's app deploys is not loose itself.
	descend(ctx, looseFiles(ctx, graphs, written, true))
	descend(ctx, looseFiles(ctx, graphs, written, false))
	descend(ctx, plainRoots(ctx, graphs, tops, newInputs()))
	redeclare(ctx, slices.Concat(base.apps, head.apps))
}

// writtenApps returns the apps that deployer objects declare as they stand in their files.
func writtenApps(ctx context.Context, g *graph) []*app {
	named := g.allNamed()
	var deployers []*manifest.Manifest
	for _, kind := range g.kinds.deployers {
		for _, file := range g.index().byKind[kind] {
			// A patch only looks like a deployer object.
			if !named.files[file] || named.manifests[file] {
				deployers = append(deployers, g.written(file, kind, "")...)
			}
		}
	}
	apps := parallel(deployers, func(m *manifest.Manifest) *app {
		return declare(ctx, g, m, nil, plan.At(path.Dir(m.Origin.File), false))
	})
	return slices.DeleteFunc(apps, func(a *app) bool {
		if a.OwnURL != "" && !slices.Contains(g.urls, a.OwnURL) {
			g.urls = append(g.urls, a.OwnURL)
		}
		// One that a kustomization includes and that names no folder is a template for an overlay to complete.
		return a.path == "." && named.files[a.deployer.Origin.File] && manifest.Field(a.deployer.Object.Object, "spec", "path") == nil
	})
}

// bootstraps returns the apps that deploy their own deployer object. Each starts a cluster.
func bootstraps(written []*app) []*app {
	var found []*app
	for _, a := range written {
		if a.inputs.manifests[a.deployer.Origin.File] {
			bootstrap := *a
			bootstrap.host = plan.At(a.path, true)
			found = append(found, &bootstrap)
		}
	}
	return found
}

// startingFromBootstraps replaces the children of a plain root that turns out to deploy itself, as it is built,
// by that one app. It declares the others again, with its own settings.
func startingFromBootstraps(children []*app) []*app {
	isBootstrap := func(a *app) bool { return a.parent.start == plainRoot && slices.Contains(a.folders(), a.parent.path) }
	deploysItself := map[*app]bool{}
	for _, a := range children {
		deploysItself[a.parent] = deploysItself[a.parent] || isBootstrap(a)
	}
	children = slices.DeleteFunc(children, func(a *app) bool { return deploysItself[a.parent] && !isBootstrap(a) })
	for _, a := range children {
		if isBootstrap(a) {
			a.host, a.parent = plan.At(a.parent.path, true), nil
			a.leftOut, a.commentedOut = "", false
		}
	}
	return children
}

// inputsOfAll returns what some apps read, or would read if their sources were not pinned.
func inputsOfAll(apps []*app) *inputs {
	all := newInputs()
	for _, a := range apps {
		all.merge(a.inputs)
		all.merge(pinnedInputs(a))
	}
	return all
}

func deployedApps(graphs []*graph) []*app {
	var apps []*app
	for _, g := range graphs {
		apps = append(apps, g.apps...)
	}
	return slices.DeleteFunc(apps, func(a *app) bool { return a.deployer == nil })
}

// claims reports whether a folder's kustomization is built, or read as a file, by the apps whose inputs these are.
func (in *inputs) claims(r *revision, dir string) bool {
	return in.folders[dir] || in.reads(kustomize.Find(r.fsys, dir)) || in.reads(kustomize.Find(r.other.fsys, dir))
}

func plainRoots(ctx context.Context, graphs []*graph, tops []string, claimed *inputs) []*app {
	deployed := inputsOfAll(deployedApps(graphs))
	var apps []*app
	for _, g := range graphs {
		wanted := slices.DeleteFunc(slices.Clone(tops), func(dir string) bool {
			return claimed.claims(g.revision, dir) || deployed.claims(g.revision, dir) || !isRootAt(g, dir)
		})
		apps = append(apps, parallel(wanted, func(dir string) *app { return newPlain(ctx, g, folderSource(dir), plainRoot) })...)
	}
	return markLeftOut(apps, deployed)
}

func markLeftOut(starts []*app, deployed *inputs) []*app {
	for _, a := range starts {
		if slices.ContainsFunc(kustomize.Parents(a.path), func(dir string) bool { return deployed.folders[dir] && dir != "." }) {
			a.leftOut = a.path
			a.commentedOut = isCommentedOut(a.graph.revision, a.path) || isCommentedOut(a.graph.other.revision, a.path)
		}
	}
	return starts
}

var commentedEntry = regexp.MustCompile(`(?m)^[ \t]*#[ \t#]*-[ \t]+["']?([\w./-]+)`)

// isCommentedOut reports whether a kustomization above a path has it, or its folder, as an entry in a comment.
func isCommentedOut(r *revision, name string) bool {
	return slices.ContainsFunc(kustomize.Parents(name), func(dir string) bool {
		file := kustomize.Find(r.fsys, dir)
		return file != "" && slices.ContainsFunc(commentedEntry.FindAllSubmatch(r.summary(file).text, -1), func(match [][]byte) bool {
			entry := path.Join(dir, string(match[1]))
			return entry != dir && tree.Within(name, entry)
		})
	})
}

// isRootAt says whether a folder that is a top kustomization on either side is a root on this one.
func isRootAt(g *graph, dir string) bool {
	if kustomize.Find(g.fsys, dir) != "" {
		// One that another takes up is now reported by that one. One that another drops is not new.
		return !g.isHead || !g.allNamed().folders[dir] || inClosedCycle(g.revision, dir)
	}
	// A folder of manifests that gains a kustomization was applied as it stood.
	entries, _ := directory.List(g.fsys, deployer.Source{Path: dir})
	return !g.isHead && len(entries) > 0 && !slices.ContainsFunc(entries, func(entry string) bool {
		return tree.IsDir(g.fsys, entry) || len(g.summary(entry).types) == 0 || g.allNamed().files[entry]
	})
}

// looseFiles returns the files that hold a tool's objects and that nothing reads. Such a file is applied
// by hand, or by something outside the repository.
func looseFiles(ctx context.Context, graphs []*graph, written []*app, outermost bool) []*app {
	read := inputsOfAll(slices.Concat(graphs[0].apps, graphs[1].apps))
	var candidates []string
	for _, g := range graphs {
		candidates = append(candidates, g.index().filesOf(g.kinds.all)...)
	}
	slices.Sort(candidates)
	candidates = slices.DeleteFunc(slices.Compact(candidates), func(file string) bool {
		if read.reads(file) || graphs[0].allNamed().files[file] || graphs[1].allNamed().files[file] {
			return true
		}
		leadsOn := graphs[0].summary(file).holds(graphs[0].kinds.deployers) || graphs[1].summary(file).holds(graphs[0].kinds.deployers)
		return outermost && (!leadsOn || slices.ContainsFunc(written, func(a *app) bool {
			return a.deployer.Origin.File != file && a.inputs.manifests[file]
		}))
	})
	var apps []*app
	for _, file := range candidates {
		for _, g := range graphs {
			if tree.Exists(g.fsys, file) {
				apps = append(apps, newPlain(ctx, g, deployer.Source{Path: file}, looseFile))
			}
		}
	}
	return markLeftOut(apps, inputsOfAll(deployedApps(graphs)))
}

// current returns a revision's apps without the starts that a deployer has turned out to deploy, and without
// what was found only through those.
func current(g *graph) []*app {
	deployed := inputsOfAll(deployedApps([]*graph{g, g.other}))
	superseded := func(a *app) bool {
		switch a.start {
		case plainRoot:
			return !a.named && deployed.claims(g.revision, a.path)
		case looseFile:
			return deployed.manifests[a.path]
		case guessedRelease:
			return deployed.trees[a.path]
		}
		return false
	}
	return slices.DeleteFunc(slices.Clone(g.apps), func(a *app) bool {
		above := a.ancestors()
		if len(above) == 0 {
			return superseded(a) || isHandedOver(a) && isHandedOver(a.counterpart())
		}
		// An app that is found only through a start must not be what supersedes it.
		top := above[len(above)-1]
		deploysTop := func(b *app) bool {
			return b.deployer != nil && (b.inputs.manifests[top.path] || b.inputs.folders[top.path])
		}
		return superseded(top) && !deploysTop(a) && !slices.ContainsFunc(above, deploysTop)
	})
}
