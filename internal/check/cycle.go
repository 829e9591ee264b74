package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

func init() { register(cycles) }

// cycles finds the objects that wait for each other through a link that the change adds.
func cycles(_ context.Context, c *change) ([]Finding, error) {
	waitsFor := map[manifest.ID][]manifest.ID{}
	var added [][2]manifest.ID
	for _, o := range c.objects {
		if o.opaque || manifest.BuiltIn(o.id.Group) {
			continue
		}
		for _, l := range c.links(o.head) {
			if !l.waits {
				continue
			}
			waitsFor[o.id] = append(waitsFor[o.id], l.to)
			if c.isNew(o, l) {
				added = append(added, [2]manifest.ID{o.id, l.to})
			}
		}
	}
	var findings []Finding
	noted := map[*deployedObject]bool{}
	for _, edge := range added {
		cycle := shortestPath(waitsFor, edge[1], edge[0])
		for i, id := range cycle {
			for _, o := range c.providers[id] {
				if o.head != nil && !noted[o] {
					noted[o] = true
					findings = append(findings, onCycle(o, slices.Concat(cycle[i+1:], cycle[:i])))
				}
			}
		}
	}
	return findings, nil
}

// onCycle words the finding for an object, from the others of its cycle in order.
func onCycle(o *deployedObject, others []manifest.ID) Finding {
	if len(others) == 0 {
		return o.finding(finding.BrokenReference, "", "It depends on itself, so it waits for ever.")
	}
	through := ""
	if len(others) > 1 {
		var names []string
		for _, id := range others[1:] {
			names = append(names, id.Name)
		}
		through = " through " + plain.And(names)
	}
	const format = "It depends on %s, which depends on it%s, so they wait for ever."
	return o.finding(finding.BrokenReference, "", fmt.Sprintf(format, label(others[0], o), through))
}

// shortestPath returns the objects on the way from one to another, with both ends, or nil.
func shortestPath(edges map[manifest.ID][]manifest.ID, from, to manifest.ID) []manifest.ID {
	paths := map[manifest.ID][]manifest.ID{from: {from}}
	for queue := []manifest.ID{from}; len(queue) > 0 && paths[to] == nil; queue = queue[1:] {
		for _, next := range edges[queue[0]] {
			if paths[next] == nil {
				paths[next] = append(slices.Clone(paths[queue[0]]), next)
				queue = append(queue, next)
			}
		}
	}
	return paths[to]
}
