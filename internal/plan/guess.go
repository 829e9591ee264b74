package plan

import (
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// isGuess reports whether only the names of their folders say if two targets share a cluster.
func isGuess(a, b *inventory) bool {
	_, hasContext := sameContext(a, b)
	holdSameObject := overlaps(a.base, b.base) || overlaps(a.head, b.head)
	mayShare := anyLocations(a, b, func(x, y Location) bool { return !x.differs(y) })
	return mayShare && !hasContext && !holdSameObject && !anyLocations(a, b, Location.Is)
}

// guessWarnings warn of the objects with data that a target loses, where a guess decides if they move or are deleted.
func (m moves) guessWarnings(from *inventory, peers []*inventory) []finding.Warning {
	var warnings []finding.Warning
	var leaving []manifest.ID
	for id, base := range from.base {
		if from.head[id] == nil && manifest.HoldsData(base.Object) && keepReason(from, base) == "" {
			leaving = append(leaving, id)
		}
	}
	slices.SortFunc(leaving, manifest.ID.Compare)
	for _, to := range peers {
		var moved, deleted []string
		for _, id := range leaving {
			receivers := m.to[ownedObject{from, id}]
			enters := to.base[id] == nil && to.head[id] != nil
			switch {
			case !enters || from.Included || !isGuess(from, to):
			case slices.Contains(receivers, to) && !from.deletes(id):
				// Under a deployer that prunes, the move has a warning already.
				moved = append(moved, id.String())
			case len(receivers) == 0 && m.from[ownedObject{to, id}] == nil:
				deleted = append(deleted, id.String())
			}
		}
		if len(moved) > 0 {
			warnings = append(warnings, finding.GuessedMove.Warn(plain.List(moved), from.Name+" and "+to.Name))
		}
		if len(deleted) > 0 {
			warnings = append(warnings, finding.GuessedDelete.Warn(plain.List(deleted), from.Name+" and "+to.Name))
		}
	}
	return warnings
}
