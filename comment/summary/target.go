package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// A label is what a reader is told to call a target. No two targets of a report have the same.
type label struct {
	name string
	// clusters holds one name on each line, so that labels can be compared.
	clusters string
	// deployed means that it has a deployer.
	deployed bool
}

// labeled is a target with its label.
type labeled struct {
	diff.Target
	label label
}

func labelOf(t labeled) label { return t.label }

// labelTargets gives each target the shortest name that tells it from the others of its clusters.
func labelTargets(report diff.Report) []labeled {
	uses := map[label]int{}
	for _, target := range report.Targets {
		for _, candidate := range candidates(target) {
			uses[label{name: candidate.name, clusters: candidate.clusters}]++
		}
	}
	targets := make([]labeled, len(report.Targets))
	for i, target := range report.Targets {
		for _, candidate := range candidates(target) {
			targets[i] = labeled{target, candidate}
			if uses[label{name: candidate.name, clusters: candidate.clusters}] == 1 {
				break
			}
		}
	}
	return targets
}

// candidates lists the labels that a target could have, best first.
func candidates(target diff.Target) []label {
	var names []string
	if d := target.Deployer; d != nil && d.Name != "" {
		qualified := strings.TrimPrefix(d.Namespace+"/"+d.Name, "/")
		names = []string{d.Name, qualified, d.Kind + " " + d.Name, d.Kind + " " + qualified}
	}
	own := cmp.Or(target.Name, target.Path, ".")
	clusters := cmp.Or(strings.Join(target.Clusters, "\n"), target.Cluster)
	return distinct(append(names, own), func(name string) label { return label{name, clusters, target.Deployer != nil} })
}

// clustersOf names each cluster of some targets once.
func clustersOf(labels ...label) []string {
	var all []string
	for _, l := range labels {
		if l.clusters != "" {
			all = append(all, strings.Split(l.clusters, "\n")...)
		}
	}
	return distinct(all, func(name string) string { return name })
}

// A rollout is some names of targets that are all on the same clusters.
type rollout struct{ names, clusters []string }

func rollouts(labels []label) []rollout {
	byName := groupBy(labels, func(l label) label { return label{name: l.name, deployed: l.clusters != ""} })
	var all []rollout
	for _, same := range groupBy(byName, func(named []label) string { return strings.Join(clustersOf(named...), "\n") }) {
		all = append(all, rollout{distinct(same, func(named []label) string { return named[0].name }), clustersOf(same[0]...)})
	}
	return all
}

// oneOrTwo names up to two things, and counts more.
func oneOrTwo(names []string, noun string) Text {
	switch len(names) {
	case 1:
		return identifier(names[0])
	case 2:
		return say("%s and %s", identifier(names[0]), identifier(names[1]))
	}
	return say(Quantity(len(names), noun))
}

func on(targets Text, clusters []string) Text {
	if len(clusters) == 0 {
		return targets
	}
	return say("%s on %s", targets, oneOrTwo(clusters, "cluster"))
}

// onOwnClusters uses parentheses, so that the clusters do not seem to hold for the target before it too.
func onOwnClusters(l label) Text {
	if l.clusters == "" {
		return identifier(l.name)
	}
	return say("%s (on %s)", identifier(l.name), oneOrTwo(clustersOf(l), "cluster"))
}

// someTargets is short enough for a sentence: "a and b", "web on 40 clusters", "12 targets on production".
func someTargets(labels []label) Text {
	switch all := rollouts(labels); {
	case len(all) == 1 && len(all[0].names) <= 2:
		return on(oneOrTwo(all[0].names, "target"), all[0].clusters)
	case len(labels) == 2:
		return say("%s and %s", onOwnClusters(labels[0]), onOwnClusters(labels[1]))
	}
	counted := say(Quantity(len(labels), "target"))
	if slices.ContainsFunc(labels, func(l label) bool { return l.clusters == "" }) {
		return counted
	}
	return on(counted, clustersOf(labels...))
}

// listTargets names up to limit targets with their clusters, and counts the rest.
func listTargets(labels []label, limit int) Text {
	var parts []Text
	for _, r := range rollouts(labels[:min(limit, len(labels))]) {
		part := identifiers(r.names, len(r.names))
		if len(r.clusters) > 0 {
			part = say("%s on %s", part, identifiers(r.clusters, limit))
		}
		parts = append(parts, part)
	}
	return andMore(join(parts, "; "), len(labels)-limit)
}
