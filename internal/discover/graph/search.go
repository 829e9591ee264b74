package graph

import (
	"maps"
	"slices"

	"github.com/org/diffbot/internal/discover/files"
)

// Search implements [deployer.Searcher].
func (e *environment) Search(text string) [][]byte {
	var found [][]byte
	for _, name := range slices.Sorted(maps.Keys(e.graph.Mentioning(text))) {
		if files.IsYAML(name) {
			found = append(found, e.graph.Summary(name).Text)
		}
	}
	return found
}
