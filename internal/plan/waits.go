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
		if !pair.Edited() || policy.Apply.Test || policy.Apply.Skip != "" {
			continue
		}
		if policy.Apply.StartsNoSync == "" {
			startsSync = true
		} else if pair.Head != nil {
			idle[policy.Apply.StartsNoSync] = append(idle[policy.Apply.StartsNoSync], pair.ID.String())
		}
		opening := policy.Prune.Confirm
		if inv.Head == nil {
			opening = policy.Prune.ConfirmDelete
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
