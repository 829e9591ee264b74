package summary

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff/field"
)

// mostCreatedInFull is how many objects a change may create and still have them shown, not just named.
const mostCreatedInFull = 3

var (
	podImages = field.MustParse("spec.template.spec.containers[*].image")
	hostnames = field.MustParse("spec.hostnames[*]")
	boundRole = field.MustParse("roleRef.name", "subjects[*].name")
)

// essentials are what a reviewer needs of a new object: what it runs, exposes, stores or grants.
// The rest of these kinds is largely the server's defaults.
var essentials = map[string][]field.Path{
	"Deployment":            podImages,
	"DaemonSet":             podImages,
	"Job":                   podImages,
	"StatefulSet":           slices.Concat(podImages, field.MustParse("spec.volumeClaimTemplates[*].spec.resources.requests.storage")),
	"CronJob":               field.MustParse("spec.schedule", "spec.jobTemplate.spec.template.spec.containers[*].image"),
	"Pod":                   field.MustParse("spec.containers[*].image"),
	"Service":               field.MustParse("spec.type"),
	"Ingress":               field.MustParse("spec.rules[*].host"),
	"HTTPRoute":             hostnames,
	"GRPCRoute":             hostnames,
	"PersistentVolumeClaim": field.MustParse("spec.resources.requests.storage", "spec.storageClassName"),
	"RoleBinding":           boundRole,
	"ClusterRoleBinding":    boundRole,
}

// readsWhole reports whether a new object is what its author wrote, and not too long to read.
func readsWhole(c placed) bool {
	const mostBytes = 3000
	return essentials[c.Kind] == nil && c.Kind != crdKind && len(c.Diff) <= mostBytes
}

// createdLines names new objects, with a line for each kind. One object needs only the title.
func createdLines(created []placed) (title Text, lines []Text) {
	const mostNames = 5
	if len(created) == 0 {
		return nil, nil
	}
	places := placesOf(created)
	if len(created) == 1 {
		return say("Create %s %s in %s", prose(places[0].kind), withEssentials(created[0]), someTargets(places.targets())), nil
	}
	kinds := groupBy(created, func(c placed) string { return c.place.kind })
	essentialFirst := func(same []placed) int { return -min(1, len(essentials[same[0].Kind])) }
	slices.SortStableFunc(kinds, func(a, b []placed) int { return cmp.Compare(essentialFirst(a), essentialFirst(b)) })
	for _, same := range kinds {
		objects := groupBy(same, func(c placed) string { return c.place.name })
		var named []Text
		for _, copies := range objects[:min(mostNames, len(objects))] {
			named = append(named, withEssentials(copies[0]))
		}
		lines = append(lines, say("%s %s", prose(same[0].place.kind), andMore(join(named, ", "), len(objects)-mostNames)))
	}
	return say("Create %s in %s", places.total(), someTargets(places.targets())), lines
}

func withEssentials(c placed) Text {
	const mostValues = 3
	name := identifier(c.place.name)
	paths := essentials[c.Kind]
	if paths == nil {
		return name
	}
	var text strings.Builder
	for _, hunk := range ParseHunks(c.Diff) {
		for _, line := range hunk.Lines {
			text.WriteString(line[1:] + "\n")
		}
	}
	var object map[string]any
	if yaml.Unmarshal([]byte(text.String()), &object) != nil {
		return name
	}
	var values []string
	for _, path := range paths {
		for _, found := range path.Find(object) {
			if value, _ := found.(string); value != "" && value != "ClusterIP" && !slices.Contains(values, value) {
				values = append(values, longDigest.ReplaceAllString(value, "$1…"))
			}
		}
	}
	if len(values) == 0 {
		return name
	}
	return say("%s (%s)", name, identifiers(values, mostValues))
}
