package graph

import (
	"context"
	"path"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/directory"
	"github.com/org/diffbot/render/kustomize"
)

// Explore finds the apps of both revisions, starting from what is most certain to be deployed.
// Each step leaves to the next only what no app reads on either side: a root that the change takes out
// of a deployer's hands is removed, and does not live on as a plain one.
func (x *Explorer) Explore(ctx context.Context) {
	base, head := x.Base, x.Head
	written := slices.Concat(writtenApps(ctx, x, base), writtenApps(ctx, x, head))
	x.Descend(ctx, slices.Concat(bootstraps(written), configuredReleases(x, base), configuredReleases(x, head)))
	x.Descend(ctx, declaredInFiles(ctx, x))

	tops := slices.Concat(files.TopKustomizations(base.Revision, x.Kinds.All()), files.TopKustomizations(head.Revision, x.Kinds.All()))
	tops = sets.List(sets.New(tops...))
	x.Descend(ctx, plainRoots(ctx, x, tops, inputsOfAll(x, written)))
	// A file that another loose file's app deploys is not loose itself.
	x.Descend(ctx, looseFiles(ctx, x, written, true))
	x.Descend(ctx, looseFiles(ctx, x, written, false))
	x.Descend(ctx, plainRoots(ctx, x, tops, files.NewInputs()))
	redeclare(ctx, x, allNodes(x))
	base.explored, head.explored = slices.Clone(base.Nodes), slices.Clone(head.Nodes)
}

// writtenApps returns the apps that deployer objects declare as they stand in their files.
func writtenApps(ctx context.Context, x *Explorer, g *Graph) []*Node {
	named := g.AllNamed()
	var deployers []*manifest.Manifest
	for _, kind := range x.Kinds.Deployers {
		for _, file := range g.Index().ByKind[kind] {
			// A patch only looks like a deployer object.
			if !named.Files[file] || named.Manifests[file] {
				deployers = append(deployers, g.Written(file, kind, "")...)
			}
		}
	}
	apps := Parallel(deployers, func(m *manifest.Manifest) *Node {
		return declare(ctx, x, g, m, nil, plan.At(path.Dir(m.Origin.File), false))
	})
	return slices.DeleteFunc(apps, func(a *Node) bool {
		g.addURL(a.OwnURL)
		// One that a kustomization includes and that names no folder is a template for an overlay to complete.
		return a.Path == "." && named.Files[a.Deployer.Origin.File] && manifest.Field(a.Deployer.Object.Object, "spec", "path") == nil
	})
}

// bootstraps returns the apps that deploy their own deployer object. Each starts a cluster.
func bootstraps(written []*Node) []*Node {
	var found []*Node
	for _, a := range written {
		if a.Inputs.Manifests[a.Deployer.Origin.File] {
			found = append(found, a.With(func(bootstrap *App) { bootstrap.Host = plan.At(a.Path, true) }))
		}
	}
	return found
}

// startingFromBootstraps replaces the children of a plain root that turns out to deploy itself, as it is built,
// by that one app. It declares the others again, with its own settings.
func startingFromBootstraps(children []*Node) []*Node {
	isBootstrap := func(a *Node) bool { return a.Parent.Root == PlainRoot && slices.Contains(a.Folders(), a.Parent.Path) }
	deploysItself := map[*Node]bool{}
	for _, a := range children {
		deploysItself[a.Parent] = deploysItself[a.Parent] || isBootstrap(a)
	}
	children = slices.DeleteFunc(children, func(a *Node) bool { return deploysItself[a.Parent] && !isBootstrap(a) })
	for i, a := range children {
		if isBootstrap(a) {
			children[i] = a.With(func(bootstrap *App) {
				bootstrap.Host = plan.At(a.Parent.Path, true)
				bootstrap.LeftOut, bootstrap.CommentedOut = "", false
			})
			children[i].Parent = nil
		}
	}
	return children
}

// inputsOfAll returns what some apps read, or would read if their sources were not pinned.
func inputsOfAll(x *Explorer, apps []*Node) *files.Inputs {
	all := files.NewInputs()
	for _, a := range apps {
		all.Merge(a.Inputs)
		all.Merge(PinnedInputs(x, a))
	}
	return all
}

// deployedInputs returns what the apps that a deployer object declares read, on either side.
func deployedInputs(x *Explorer) *files.Inputs {
	return inputsOfAll(x, slices.DeleteFunc(allNodes(x), func(a *Node) bool { return a.Deployer == nil }))
}

// claims reports whether a folder's kustomization is built, or read as a file, by the apps whose inputs these are.
func claims(in *files.Inputs, r *files.Revision, dir string) bool {
	return in.Folders[dir] || in.Reads(kustomize.Find(r.FS, dir)) || in.Reads(kustomize.Find(r.Other().FS, dir))
}

func plainRoots(ctx context.Context, x *Explorer, tops []string, claimed *files.Inputs) []*Node {
	deployed := deployedInputs(x)
	var apps []*Node
	for _, g := range x.Graphs() {
		wanted := slices.DeleteFunc(slices.Clone(tops), func(dir string) bool {
			return claims(claimed, g.Revision, dir) || claims(deployed, g.Revision, dir) || !isRootAt(g, dir)
		})
		apps = append(apps, Parallel(wanted, func(dir string) *Node { return x.NewRoot(ctx, g, FolderSource(dir), PlainRoot) })...)
	}
	return markLeftOut(apps, deployed)
}

func markLeftOut(roots []*Node, deployed *files.Inputs) []*Node {
	for i, a := range roots {
		if slices.ContainsFunc(kustomize.Parents(a.Path), func(dir string) bool { return deployed.Folders[dir] && dir != "." }) {
			roots[i] = a.With(func(root *App) {
				root.LeftOut = a.Path
				root.CommentedOut = isCommentedOut(a.Revision, a.Path) || isCommentedOut(a.Revision.Other(), a.Path)
			})
		}
	}
	return roots
}

var commentedEntry = regexp.MustCompile(`(?m)^[ \t]*#[ \t#]*-[ \t]+["']?([\w./-]+)`)

// isCommentedOut reports whether a kustomization above a path has it, or its folder, as an entry in a comment.
func isCommentedOut(r *files.Revision, name string) bool {
	return slices.ContainsFunc(kustomize.Parents(name), func(dir string) bool {
		file := kustomize.Find(r.FS, dir)
		return file != "" && slices.ContainsFunc(commentedEntry.FindAllSubmatch(r.Summary(file).Text, -1), func(match [][]byte) bool {
			entry := path.Join(dir, string(match[1]))
			return entry != dir && tree.Within(name, entry)
		})
	})
}

// isRootAt says whether a folder that is a top kustomization on either side is a root on this one.
func isRootAt(g *Graph, dir string) bool {
	if kustomize.Find(g.FS, dir) != "" {
		// One that another takes up is now reported by that one. One that another drops is not new.
		return !g.IsHead() || !g.AllNamed().Folders[dir] || files.InClosedCycle(g.Revision, dir)
	}
	// A folder of manifests that gains a kustomization was applied as it stood.
	entries, _ := directory.List(g.FS, deployer.Source{Path: dir})
	return !g.IsHead() && len(entries) > 0 && !slices.ContainsFunc(entries, func(entry string) bool {
		return tree.IsDir(g.FS, entry) || len(g.Summary(entry).Types) == 0 || g.AllNamed().Files[entry]
	})
}

// looseFiles returns the files that hold a tool's objects and that nothing reads. Such a file is applied
// by hand, or by something outside the repository.
func looseFiles(ctx context.Context, x *Explorer, written []*Node, outermost bool) []*Node {
	read := inputsOfAll(x, allNodes(x))
	candidates := slices.Concat(x.Base.Index().FilesOf(x.Kinds.All()), x.Head.Index().FilesOf(x.Kinds.All()))
	candidates = slices.DeleteFunc(sets.List(sets.New(candidates...)), func(file string) bool {
		if read.Reads(file) || x.Base.AllNamed().Files[file] || x.Head.AllNamed().Files[file] {
			return true
		}
		leadsOn := x.Base.Summary(file).Holds(x.Kinds.Deployers) || x.Head.Summary(file).Holds(x.Kinds.Deployers)
		return outermost && (!leadsOn || slices.ContainsFunc(written, func(a *Node) bool {
			return a.Deployer.Origin.File != file && a.Inputs.Manifests[file]
		}))
	})
	var apps []*Node
	for _, file := range candidates {
		isWhole := func(g *Graph) bool { return tree.Exists(g.FS, file) && !isLeftOverPatch(ctx, x, g, file, read) }
		if !slices.ContainsFunc(x.Graphs(), isWhole) {
			continue
		}
		for _, g := range x.Graphs() {
			if tree.Exists(g.FS, file) {
				apps = append(apps, x.NewRoot(ctx, g, deployer.Source{Path: file}, LooseFile))
			}
		}
	}
	return markLeftOut(apps, deployedInputs(x))
}

// Current returns a revision's apps without the roots that a deployer has turned out to deploy, and without
// what was found only through those.
func Current(x *Explorer, g *Graph) []*Node {
	deployed, replaced := deployedInputs(x), handedOver(x, g)
	superseded := func(a *Node) bool {
		switch a.Root {
		case PlainRoot:
			return !a.Named && claims(deployed, g.Revision, a.Path)
		case LooseFile:
			return deployed.Manifests[a.Path]
		case GuessedRelease:
			return deployed.Trees[a.Path]
		}
		return false
	}
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(a *Node) bool {
		if replaced[a] {
			return true
		}
		above := a.Ancestors()
		if len(above) == 0 {
			return superseded(a)
		}
		// An app that is found only through a root must not be what supersedes it.
		top := above[len(above)-1]
		deploysTop := func(b *Node) bool {
			return b.Deployer != nil && (b.Inputs.Manifests[top.Path] || b.Inputs.Folders[top.Path])
		}
		return superseded(top) && !deploysTop(a) && !slices.ContainsFunc(above, deploysTop)
	})
}

// isLeftOverPatch reports whether a file that nothing reads only holds parts of deployer objects that
// other files have in full.
func isLeftOverPatch(ctx context.Context, x *Explorer, g *Graph, file string, read *files.Inputs) bool {
	var held []*manifest.Manifest
	for _, gvk := range g.Summary(file).Types {
		held = append(held, g.Written(file, gvk.GroupKind(), "")...)
	}
	isRead := func(m *manifest.Manifest) bool { return read.Manifests[m.Origin.File] }
	return len(held) > 0 && !slices.ContainsFunc(held, func(m *manifest.Manifest) bool {
		if toolOf(x, m) == nil || !slices.ContainsFunc(g.WrittenAs(m.ID()), isRead) {
			return true
		}
		alone := declare(ctx, x, g, m, nil, plan.At(path.Dir(file), false))
		lacksChart := alone.IsRelease && alone.Unknown != ""
		return alone.Error == "" && !lacksChart
	})
}
