package pipeline

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/predict"
)

// judge fills in a unit's part of the report.
func (r *run) judge(ctx context.Context, u *unit) {
	objects := slices.Concat(u.job.Base.Objects, u.job.Head.Objects)
	if len(objects) == 0 {
		return
	}
	result := r.runner.Judge(ctx, u.job)
	if result.Err != nil {
		u.fail(result.Err)
	}
	u.KubeVersion, u.Remarks = result.KubeVersion, append(u.Remarks, result.Remarks...)
	for _, change := range result.Changes {
		u.Ignored += change.Ignored
		switch {
		// A rejection fails the whole apply, so no rule hides it.
		case r.config.Ignores(idOf(change)) && change.Action != diff.Rejected:
			if change.Action != diff.Unchanged {
				u.Ignored++
			}
		case change.Action != diff.Unchanged || len(change.Notes) > 0:
			u.Changes = append(u.Changes, u.annotate(change))
		}
	}
	if len(u.Changes) > 0 {
		u.remarkOnDeployer(objects)
	}
	u.job = predict.Job{}
}

func idOf(change diff.Change) manifest.ID {
	return manifest.ID{GroupKind: schema.FromAPIVersionAndKind(change.APIVersion, change.Kind).GroupKind(), Namespace: change.Namespace, Name: change.Name}
}

func (u *unit) annotate(change diff.Change) diff.Change {
	if change.Action == diff.Rejected {
		change.Source = u.sourceOf(change)
	}
	if change.Action == diff.Create && u.baseBroken && u.Mode == diff.ModeSandbox {
		change.Notes = append(change.Notes, diff.Note{Code: diff.NoteUnverified, Message: "The base does not build, so it may exist already."})
	}
	return change
}

// sourceOf finds where an object is defined. An overlay may have added to its name, so the longest
// name that fits wins.
func (u *unit) sourceOf(change diff.Change) *diff.Source {
	var best *diff.Source
	longest := 0
	for _, file := range u.manifests {
		content, _ := u.read(file)
		for line, document := range manifest.Documents(manifest.UTF8(content)) {
			if !bytes.Contains(document, []byte(change.Kind)) {
				continue
			}
			objects, _ := manifest.Decode(document)
			for _, o := range objects {
				if name := manifest.IDOf(o).Name; o.GetKind() == change.Kind && len(name) > longest && strings.Contains(change.Name, name) {
					best, longest = &diff.Source{File: file, Line: line}, len(name)
				}
			}
			if longest == len(change.Name) {
				return best
			}
		}
	}
	return best
}
