package graph

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file guesses from names which chart has the CRDs of an API group. It only decides the order of the search.

// rankByName returns the apps that are named like an API group, with the likeliest first, and the others.
// Among equals, those come first that are surely in an app's cluster.
func rankByName(x *Explorer, apps []*Node, a *Node, group string) (likely, unlikely []*Node) {
	words := groupWords(group)
	best := func(names []string) (score int) {
		for _, name := range names {
			score = max(score, nameScore(name, words))
		}
		return score
	}
	scores := map[*Node][]int{}
	for _, other := range apps {
		byChart, byPlace, byCluster := best(chartNames(x, other)), best(placeNames(other)), 0
		if other.Location().Is(a.Location()) {
			byCluster = 1
		}
		scores[other] = []int{byChart, byPlace, byCluster}
		if byChart+byPlace > 0 {
			likely = append(likely, other)
		} else {
			unlikely = append(unlikely, other)
		}
	}
	byScore := func(a, b *Node) int { return slices.Compare(scores[b], scores[a]) }
	slices.SortStableFunc(likely, byScore)
	slices.SortStableFunc(unlikely, byScore)
	return likely, unlikely
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// groupWords leaves out the top-level domain, and the words that many unrelated groups share.
func groupWords(group string) []string {
	return slices.DeleteFunc(wordsOf(strings.TrimSuffix(group, path.Ext(group))), func(word string) bool {
		return slices.Contains([]string{"x", "k8s", "kubernetes", "sigs"}, word)
	})
}

// operatorWords mark the chart that has a project's CRDs, as grafana-operator does and grafana does not.
var operatorWords = []string{"operator", "controller", "crd", "crds"}

// nameScore is 0 for a name that has none of a group's words. It rises with each that it has, and falls with each other word.
func nameScore(name string, group []string) int {
	const shared, operator, unrelated = 100, 1, -2
	words := wordsOf(name)
	score := 0
	for _, word := range group {
		if slices.ContainsFunc(words, isLike(word)) {
			score += shared
		}
	}
	if score == 0 {
		return 0
	}
	for _, word := range words {
		switch {
		case slices.Contains(operatorWords, word):
			score += operator
		case !slices.ContainsFunc(group, isLike(word)):
			score += unrelated
		}
	}
	return score
}

// isLike takes a part of a word too, as argo is of argoproj, unless that is short enough to be there by chance.
func isLike(word string) func(string) bool {
	const shortest = 4
	return func(other string) bool {
		return word == other || min(len(word), len(other)) >= shortest && (strings.Contains(word, other) || strings.Contains(other, word))
	}
}

var writtenChart = regexp.MustCompile(`(?:chart: *["']?|oci://)([\w./:-]+)`)

// chartNames returns the names of an app's charts. For a root, those are the ones that its files seem to give.
func chartNames(x *Explorer, a *Node) []string {
	var names []string
	if a.RendersChart() {
		for _, source := range a.Sources {
			names = append(names, cmp.Or(source.From.Chart, path.Base(path.Join(source.From.URL, source.Path))))
		}
		return names
	}
	kinds := slices.Concat(x.Kinds.Releases, x.Kinds.Settings)
	for file := range a.Inputs.Manifests {
		if summary := a.Revision.Summary(file); summary.Holds(kinds) {
			for _, match := range writtenChart.FindAllSubmatch(summary.Text, -1) {
				names = append(names, path.Base(string(match[1])))
			}
		}
	}
	return names
}

// placeNames returns the names of an app's deployer object and folders.
func placeNames(a *Node) []string {
	names := strings.Split(a.Path, "/")
	if a.Deployer != nil {
		names = append(names, a.Deployer.GetName())
	}
	return names
}
