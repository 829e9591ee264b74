package plan

import (
	"maps"
	"slices"

	"github.com/org/diffbot/internal/plain"
)

// waitRemarks name the parts of a change that the deployer does not carry out by itself after the merge.
func waitRemarks(inv *inventory, pairs []*Pair) []string {
	waiting := map[string][]string{}
	idle := map[string][]string{}
	startsSync := false
	for _, pair := range pairs {
		policy := pair.Policy
		if !pair.Edited() || policy.Test || policy.Skip != "" {
			continue
		}
		if policy.StartsNoSync == "" {
			startsSync = true
		} else if pair.Head != nil {
			idle[policy.StartsNoSync] = append(idle[policy.StartsNoSync], pair.ID.String())
		}
		opening := policy.PruneWaits
		if inv.Head == nil {
			opening = policy.DeleteWaits
		}
		if pair.Head == nil && pair.Keep == "" && opening != "" {
			waiting[opening] = append(waiting[opening], pair.ID.String())
		}
	}
	if !startsSync {
		maps.Copy(waiting, idle)
	}
	var remarks []string
	for _, opening := range slices.Sorted(maps.Keys(waiting)) {
		remarks = append(remarks, opening+" "+plain.List(waiting[opening])+".")
	}
	return remarks
}
