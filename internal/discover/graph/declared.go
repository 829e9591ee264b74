package graph

import (
	"context"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// declaredInFiles returns the apps, of both revisions, that tools find in files of their own formats.
func declaredInFiles(ctx context.Context, x *Explorer) []*Node {
	if x.NoChildren {
		return nil
	}
	base, wasUnreadable := declaredAt(ctx, x, x.Base)
	head, unreadable := declaredAt(ctx, x, x.Head)
	remaining := map[string]bool{}
	for _, a := range head {
		remaining[a.Identity()] = true
	}
	// The apps of a file that the head cannot read are not known to be removed.
	base = slices.DeleteFunc(base, func(a *Node) bool { return unreadable[a.Deployer.Origin.File] && !remaining[a.Identity()] })
	apps := slices.Concat(base, head)
	for i, a := range apps {
		// A file that never parsed may be in a dialect that diffbot does not know, and the change is not the cause.
		if a.Error != "" && wasUnreadable[a.Deployer.Origin.File] {
			apps[i] = a.With(func(app *App) {
				app.Unknown, app.Error = app.Error, ""
				app.Settings = files.Encode(app.App)
			})
		}
	}
	return apps
}

// declaredAt returns those of one revision, and the files that could not be read.
func declaredAt(ctx context.Context, x *Explorer, g *Graph) (apps []*Node, unreadable map[string]bool) {
	unreadable = map[string]bool{}
	for _, tool := range x.Tools {
		reader, readsFiles := tool.(deployer.FileTool)
		if !readsFiles {
			continue
		}
		repository := deployer.Repository{
			FS:    g.FS,
			Names: slices.DeleteFunc(slices.Clone(g.Files()), g.IsTemplate),
			Text:  func(name string) []byte { return g.Summary(name).Text },
			Holds: func(id manifest.ID) bool { return len(g.WrittenAs(id))+len(g.Other().WrittenAs(id)) > 0 },
		}
		for _, d := range reader.Declarations(ctx, repository) {
			a := declare(ctx, x, g, d.Object, nil, plan.At(d.Entry, false).To(d.Environment))
			apps = append(apps, a.With(func(app *App) { app.Consulted = d.Consulted }))
			if d.WholeFile {
				unreadable[d.Object.Origin.File] = true
			}
		}
	}
	return apps, unreadable
}
