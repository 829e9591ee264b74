package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
)

// maxDroppedEdits bounds the builds of one root, since kustomize names one missing object at a time.
const maxDroppedEdits = 50

// These match what kustomize says of an edit whose object is missing. Inside a component, it escapes the quotes.
var (
	unmatchedPatch     = regexp.MustCompile(`no matches for Id (\S+); failed to find unique target`)
	unmatchedReplicas  = regexp.MustCompile(`resource with name (\S+) does not match a config`)
	unmatchedGenerator = regexp.MustCompile(`Kind:\\*"(\w+)[^{}]*\}, Name:\\*"([^"\\]+)[^{}]*\} does not exist; cannot merge`)
)

// dropRemotes leaves out a folder's remote resources. Any other remote entry, such as a component, may edit
// the folder's own objects, so those are left out with it.
func dropRemotes(l *layout, f *folder) {
	isRemote := func(entry string) bool { return !Inline(entry) && IsRemote(entry) }
	edits := slices.Concat(f.k.Components, slices.Concat(Plugins(f.k)...), Patches(f.k))
	switch {
	case slices.ContainsFunc(edits, isRemote):
		f.leaveOut()
	case slices.ContainsFunc(f.k.Resources, isRemote):
		f.k.Resources = slices.DeleteFunc(f.k.Resources, isRemote)
		f.isIncomplete = true
	default:
		return
	}
	failure := l.errorAt(f.path, 0, "its remote entries were left out")
	failure.Unavailable = true
	l.inflated.unavailable = cmp.Or(l.inflated.unavailable, failure)
}

// inheritGaps takes over what the folders that it names lack. settings are its entries that configure plugins.
func (f *folder) inheritGaps(settings []entry) {
	isIncomplete := func(e entry) bool { return e.folder != nil && e.folder.isIncomplete }
	isLeftOut := func(e entry) bool { return e.folder != nil && e.folder.isLeftOut }
	switch {
	case slices.ContainsFunc(f.components, isLeftOut), slices.ContainsFunc(settings, isIncomplete):
		f.leaveOut()
	case slices.ContainsFunc(f.resources, isIncomplete), slices.ContainsFunc(f.components, isIncomplete):
		f.isIncomplete = true
	}
}

// leaveOut makes a folder give no object.
func (f *folder) leaveOut() {
	f.k = &types.Kustomization{TypeMeta: f.k.TypeMeta, MetaData: &types.ObjectMeta{}}
	f.text = marshal(*f.k)
	f.resources, f.components = nil, nil
	f.isIncomplete, f.isLeftOut = true, true
}

// buildIncomplete takes up a build that lacks a download and has failed. It drops the edits that find no object, as
// they leave the other objects as they are. A replacement that copies from a missing one does not, so its error stays.
func buildIncomplete(l *layout, uses []use, err error) ([]output, error) {
	var outputs []output
	for i := 0; i < maxDroppedEdits && err != nil; i++ {
		dir, message := innermost(l, err.Error())
		f := l.folders[dir]
		// In a second use of the folder, the edit may well find its object.
		if countUses(uses, f) != 1 || !dropUnmatchedEdit(l, f, message) {
			break
		}
		f.text = marshal(*f.k)
		outputs, err = buildWhole(l, newDisk(l))
	}
	return outputs, err
}

func countUses(uses []use, f *folder) int {
	count := 0
	for _, u := range uses {
		if u.folder == f {
			count++
		}
	}
	return count
}

// dropUnmatchedEdit reports whether it found the edit that kustomize's message is about.
func dropUnmatchedEdit(l *layout, f *folder, message string) bool {
	before := marshal(*f.k)
	if match := unmatchedPatch.FindStringSubmatch(message); match != nil {
		dropPatches(l, f, match[1])
	}
	if match := unmatchedReplicas.FindStringSubmatch(message); match != nil {
		f.k.Replicas = slices.DeleteFunc(f.k.Replicas, func(r types.Replica) bool { return r.Name == match[1] })
	}
	if match := unmatchedGenerator.FindStringSubmatch(message); match != nil {
		dropGenerators(f.k, match[1], match[2])
	}
	return !slices.Equal(before, marshal(*f.k))
}

// dropPatches removes the patches that name an object by themselves. One with a target may match nothing.
// What is left of a file goes inline, since another kustomization may use that file too.
func dropPatches(l *layout, f *folder, id string) {
	var patches []types.Patch
	for _, patch := range f.k.Patches {
		text := []byte(patch.Patch)
		if patch.Path != "" {
			text = l.textOf(f, patch.Path)
		}
		if rest, found := cutPatch(text, id); found && patch.Target == nil {
			patch.Path, patch.Patch = "", rest
		}
		if patch.Path != "" || patch.Patch != "" {
			patches = append(patches, patch)
		}
	}
	f.k.Patches = patches

	var merges []types.PatchStrategicMerge
	for _, patch := range f.k.PatchesStrategicMerge { //nolint:staticcheck // Still in use.
		if rest, found := cutPatch(l.textOf(f, string(patch)), id); found {
			patch = types.PatchStrategicMerge(rest)
		}
		if patch != "" {
			merges = append(merges, patch)
		}
	}
	f.k.PatchesStrategicMerge = merges //nolint:staticcheck // Still in use.
}

// cutPatch returns the documents of a text that patch other objects than the one with an ID, as kustomize prints it.
func cutPatch(text []byte, id string) (rest string, found bool) {
	var others []string
	for _, document := range manifest.Documents(manifest.UTF8(text)) {
		node, err := kyaml.Parse(string(document))
		switch {
		case err != nil || node.IsNilOrEmpty():
			// It holds only comments, as kustomize has parsed it already.
		case resid.NewResIdWithNamespace(resid.GvkFromNode(node), node.GetName(), node.GetNamespace()).String() == id:
			found = true
		default:
			others = append(others, string(document)+"\n")
		}
	}
	return strings.Join(others, "---\n"), found
}

// dropGenerators removes those that would merge into an object, or replace it.
func dropGenerators(k *types.Kustomization, kind, name string) {
	edits := func(g types.GeneratorArgs) bool {
		behavior := types.NewGenerationBehavior(g.Behavior)
		return g.Name == name && (behavior == types.BehaviorMerge || behavior == types.BehaviorReplace)
	}
	if kind == manifest.Secret.Kind {
		k.SecretGenerator = slices.DeleteFunc(k.SecretGenerator, func(g types.SecretArgs) bool { return edits(g.GeneratorArgs) })
	} else {
		k.ConfigMapGenerator = slices.DeleteFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return edits(g.GeneratorArgs) })
	}
}
