package html

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
)

// What is unfolded at first, the gravest first. A browser lays out only that.
const (
	openRows      = 200
	openDiffLines = 60
)

// A tree holds every target and object of a report. Each level has the gravest first.
type tree struct {
	Clusters []*cluster
	// Outcomes and Kinds count the rows, which are the objects and the apps' messages.
	Outcomes map[diff.Outcome]int
	Kinds    map[string]int
}

// A cluster has the apps of one cluster, or of several that deploy them alike. Name is empty where none is known.
type cluster struct {
	Name string
	Apps []*app
}

type app struct {
	diff.Target
	ID, Title, Tally string
	Open             bool
	Messages         []message
	Objects          []*object
}

// A message is an app's error or warning.
type message struct {
	Outcome     diff.Outcome
	Label, Text string
	Source      *diff.Source
}

type object struct {
	diff.Change
	ID    string
	Open  bool
	Hunks []hunk
}

func newTree(report diff.Report) tree {
	t := tree{Outcomes: map[diff.Outcome]int{}, Kinds: map[string]int{}}
	ids := anchors{}
	targets := slices.Clone(report.Targets)
	slices.SortStableFunc(targets, func(a, b diff.Target) int { return gravestFirst(a.Outcome, b.Outcome) })
	var apps []*app
	for _, target := range targets {
		parent := t.cluster(cmp.Or(strings.Join(target.Clusters, ", "), target.Cluster))
		a := newApp(target, ids)
		parent.Apps = append(parent.Apps, a)
		apps = append(apps, a)
		for _, m := range a.Messages {
			t.Outcomes[m.Outcome]++
		}
		for _, o := range a.Objects {
			t.Outcomes[o.Outcome]++
			t.Kinds[o.Kind]++
		}
	}
	delete(t.Kinds, "")
	unfold(apps)
	return t
}

func (t *tree) cluster(name string) *cluster {
	if i := slices.IndexFunc(t.Clusters, func(c *cluster) bool { return c.Name == name }); i >= 0 {
		return t.Clusters[i]
	}
	added := &cluster{Name: name}
	t.Clusters = append(t.Clusters, added)
	return added
}

// OutcomesInOrder lists the outcomes that some row has.
func (t tree) OutcomesInOrder() []diff.Outcome {
	return slices.SortedFunc(maps.Keys(t.Outcomes), gravestFirst)
}

func gravestFirst(a, b diff.Outcome) int {
	return slices.Index(diff.Outcomes, a) - slices.Index(diff.Outcomes, b)
}

func newApp(target diff.Target, ids anchors) *app {
	a := &app{Target: target, Title: cmp.Or(target.Name, target.Path, "."), Tally: summary.Tally(summary.Count(target))}
	if d := target.Deployer; d != nil && d.Name != "" {
		a.Title = d.Name
	}
	a.ID = ids.add(target.Cluster, a.Title)
	if target.Error != "" {
		a.Messages = append(a.Messages, message{target.ErrorOutcome, "error", target.Error, target.ErrorSource})
	}
	for i, outcome := range diff.WarningOutcomes(target.Warnings, target.WarningCodes) {
		a.Messages = append(a.Messages, message{diff.Gravest(outcome), "warning", target.Warnings[i], nil})
	}
	for _, change := range target.Changes {
		id := ids.add(target.Cluster, a.Title, change.Kind, change.Namespace, change.Name)
		a.Objects = append(a.Objects, &object{Change: change, ID: id, Hunks: hunks(change)})
	}
	slices.SortStableFunc(a.Objects, readingOrder)
	return a
}

// unfold opens the first apps, and the short diffs of the objects that decide the outcome.
func unfold(apps []*app) {
	rows := openRows
	var objects []*object
	for _, a := range apps {
		size := len(a.Messages) + len(a.Objects)
		a.Open = size > 0 && rows > 0
		rows -= size
		objects = append(objects, a.Objects...)
	}
	slices.SortStableFunc(objects, func(a, b *object) int { return gravestFirst(a.Outcome, b.Outcome) })
	room := openDiffLines
	for _, o := range objects {
		const linesAround = 4
		size := strings.Count(o.Diff, "\n") + linesAround
		isFinding := o.Outcome == diff.OutcomeFails || o.Outcome == diff.OutcomeRisky
		isEdit := o.Action != diff.Create && o.Action != diff.Delete
		decides := o.Outcome == objects[0].Outcome && (o.Outcome != diff.OutcomeRoutine || o.versions() > 0)
		if (isFinding || decides && isEdit) && size <= room {
			o.Open = true
			room -= size
		}
	}
}

// Narrowings are the edits of a CRD that can make its resources invalid.
func (o *object) Narrowings() []diff.SchemaChange {
	return slices.DeleteFunc(slices.Clone(o.Schema), func(c diff.SchemaChange) bool {
		return c.Effect == diff.SchemaAdded || c.Effect == diff.SchemaChanged
	})
}

func (o *object) versions() int { return len(o.Images) + len(o.Charts) }

// readingOrder puts a new image or chart before the labels that follow from it.
func readingOrder(a, b *object) int {
	return cmp.Or(gravestFirst(a.Outcome, b.Outcome), b.versions()-a.versions())
}

// anchors are the ids in use, each with the number of times that it was asked for.
type anchors map[string]int

var notInAnchor = regexp.MustCompile(`[^A-Za-z0-9._/-]+`)

// add makes an id from names, so that a link says where it leads.
// It starts with a slash, as none of the page's own ids does.
func (a anchors) add(names ...string) string {
	id := path.Join("/", path.Join(names...))
	id = notInAnchor.ReplaceAllString(id, "-")
	a[id]++
	if a[id] > 1 {
		return id + "~" + strconv.Itoa(a[id])
	}
	return id
}
