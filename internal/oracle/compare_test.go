package oracle_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A history is what syncing the head really did to a cluster that ran the base.
type history struct {
	before, after snapshot
	failures      map[manifest.ID]failure
}

// action says what happened to an object.
func (h history) action(id manifest.ID) diff.Action {
	before, after := h.before[id], h.after[id]
	switch {
	case before == nil && after == nil:
		return diff.Unchanged
	case before == nil:
		return diff.Create
	case after == nil:
		return diff.Delete
	case before.GetUID() != after.GetUID():
		return diff.Recreate
	}
	return h.edit(id)
}

// edit says whether the content of an object that exists before and after has changed.
func (h history) edit(id manifest.ID) diff.Action {
	if content(h.before[id]) == content(h.after[id]) {
		return diff.Unchanged
	}
	return diff.Update
}

// content returns an object without what the server assigns, and without the marks of its owner.
func content(stored *manifest.Object) string {
	o := stored.DeepCopy()
	isMark := func(key, _ string) bool {
		return key == "app.kubernetes.io/managed-by" || strings.HasPrefix(key, "meta.helm.sh/") || strings.Contains(key, ".toolkit.fluxcd.io/name")
	}
	labels, annotations := o.GetLabels(), o.GetAnnotations()
	maps.DeleteFunc(labels, isMark)
	maps.DeleteFunc(annotations, isMark)
	if o.GetKind() == "Job" {
		// A Job without labels gets those of its pods, so these differ with the marks.
		maps.DeleteFunc(labels, func(key, _ string) bool {
			return strings.HasSuffix(key, "controller-uid") || strings.HasSuffix(key, "job-name")
		})
	}
	delete(o.Object, "metadata")
	delete(o.Object, "status")
	unstructured.RemoveNestedField(o.Object, "spec", "clusterIP")
	unstructured.RemoveNestedField(o.Object, "spec", "clusterIPs")
	return strings.ReplaceAll(fmt.Sprint(labels, annotations, o.Object), string(stored.GetUID()), "")
}

// lostItsCRD reports whether an object's CRD was deleted. The verdict on the CRD stands for its objects.
func (h history) lostItsCRD(id manifest.ID) bool {
	for crd, o := range h.before {
		if crd.GroupKind == manifest.CRD && manifest.Defined(o) == id.GroupKind {
			return h.lost(crd)
		}
	}
	return false
}

func (h history) lost(id manifest.ID) bool {
	return h.action(id) == diff.Delete || h.action(id) == diff.Recreate
}

// ranAgain reports whether an object is a hook that Helm has replaced.
func (h history) ranAgain(id manifest.ID) bool {
	isHook := func(o *manifest.Object) bool { return o.GetAnnotations()["helm.sh/hook"] != "" }
	return h.action(id) == diff.Recreate && isHook(h.before[id]) && isHook(h.after[id])
}

// A prediction is what diffbot said, by object.
type prediction struct {
	changes  map[manifest.ID]diff.Change
	errors   []string
	warnings []string
}

// predictionOf reads the targets of a report. concerns chooses the targets and objects by their names.
func predictionOf(report diff.Report, concerns func(string) bool) prediction {
	p := prediction{changes: map[manifest.ID]diff.Change{}, warnings: slices.Clone(report.Warnings)}
	for _, target := range report.Targets {
		p.warnings = append(p.warnings, target.Warnings...)
		if target.Error != "" && concerns(fmt.Sprint(target.Name, target.Path, target.Deployer)) {
			p.errors = append(p.errors, target.Error)
		}
		for _, change := range target.Changes {
			kind := schema.FromAPIVersionAndKind(change.APIVersion, change.Kind).GroupKind()
			id := manifest.ID{GroupKind: kind, Namespace: change.Namespace, Name: change.Name}
			if !concerns(id.String()) {
				continue
			}
			if change.Action == diff.Rename {
				p.changes[manifest.ID{GroupKind: kind, Namespace: id.Namespace, Name: change.PreviousName}] = diff.Change{Action: diff.Delete}
				change.Action = diff.Create
			}
			if _, listed := p.changes[id]; !listed || change.Action != diff.Unchanged {
				p.changes[id] = change
			}
		}
	}
	return p
}

func (p prediction) action(id manifest.ID) diff.Action {
	if change, listed := p.changes[id]; listed {
		return change.Action
	}
	return diff.Unchanged
}

func (p prediction) notes(id manifest.ID, code string) bool {
	return slices.ContainsFunc(p.changes[id].Notes, func(note diff.Note) bool { return note.Code == code })
}

func (p prediction) refuses(id manifest.ID) bool {
	return p.action(id) == diff.Rejected || p.notes(id, finding.NeedsForce.Code)
}

func (p prediction) fails() bool {
	return len(p.errors) > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(p.changes)), p.refuses)
}

func (p prediction) warnsOf(id manifest.ID) bool {
	name := strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
	return slices.ContainsFunc(p.warnings, func(warning string) bool { return strings.Contains(warning, name) })
}

// disagreements lists where a report differs from what happened, for the objects and owners whose names concerns accepts.
func disagreements(h history, report diff.Report, concerns func(string) bool) []string {
	p := predictionOf(report, concerns)
	var found, failures []string
	refused := sets.New[manifest.ID]()
	for owner, failure := range h.failures {
		if concerns(owner.String()) && !slices.ContainsFunc(failure.refused, h.lostItsCRD) {
			failures = append(failures, fmt.Sprintf("%s: %v", owner, failure.err))
			refused.Insert(failure.refused...)
		}
	}
	failed := len(failures) > 0
	if failed && !p.fails() {
		found = append(found, fmt.Sprintf("the sync fails, and diffbot does not say so: %s", failures))
	}
	if !failed && len(p.errors) > 0 {
		found = append(found, fmt.Sprintf("the sync succeeds, but diffbot has errors: %s", p.errors))
	}
	if failed && len(p.errors) > 0 {
		// An error says that the verdicts are incomplete.
		return found
	}
	ids := sets.KeySet(h.before).Union(sets.KeySet(h.after)).Union(sets.KeySet(p.changes)).Union(refused)
	for _, id := range slices.SortedFunc(maps.Keys(ids), manifest.ID.Compare) {
		if !concerns(id.String()) || h.lostItsCRD(id) {
			continue
		}
		happened := h.action(id)
		if refused.Has(id) {
			happened = diff.Rejected
		}
		if !agrees(h, p, id, happened, failed) {
			change := p.changes[id]
			found = append(found, fmt.Sprintf("%s: really %s, but diffbot says %s %v %v %s", id, happened, p.action(id), change.Reasons, change.Notes, failures))
		}
	}
	return found
}

func agrees(h history, p prediction, id manifest.ID, happened diff.Action, failed bool) bool {
	holdsData := id.GroupKind == manifest.Claim
	switch {
	case happened == diff.Rejected:
		return p.refuses(id)
	case failed && happened == diff.Unchanged:
		// A verdict says what happens to an object once the sync gets that far.
		return true
	case p.refuses(id):
		return false
	case holdsData && h.lost(id) && !p.notes(id, finding.DataLoss.Code):
		return false
	case p.warnsOf(id) && h.before[id] != nil && h.after[id] != nil:
		// The object moves between two owners that race, and the oracle plays only one order.
		return p.action(id) == happened || p.action(id) == h.edit(id)
	case holdsData && !h.lost(id) && p.notes(id, finding.DataLoss.Code):
		return false
	case h.ranAgain(id) && p.action(id) == h.edit(id):
		// Every upgrade replaces its hooks, so only an edit of one is shown.
		return true
	case happened == diff.Recreate && p.notes(id, finding.Hook.Code):
		// The note says that it is created anew.
		return p.action(id) == diff.Update || p.action(id) == diff.Recreate
	}
	return p.action(id) == happened
}
