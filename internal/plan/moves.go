package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// An ownedObject is one object of one target.
type ownedObject struct {
	*inventory
	id manifest.ID
}

// moves are the objects that leave one target and enter another of the same cluster. Such an object
// takes its base along, and so is neither deleted nor created. Nor is one that a second owner goes on deploying.
type moves struct {
	// from gives the target that an entering object left, and to the targets that a leaving one entered.
	from map[ownedObject]*inventory
	to   map[ownedObject][]*inventory
	// undeployed gives the folder that a leaving object enters, where nothing deploys that.
	undeployed map[ownedObject]*inventory
	// deleted and atRisk are as in [Pair], for the target that has the object after the change.
	deleted, atRisk map[ownedObject]string
}

func findMoves(inventories []*inventory, groups []*group) moves {
	owners := map[manifest.ID][]*inventory{}
	for _, inv := range inventories {
		for id := range inv.head {
			owners[id] = append(owners[id], inv)
		}
	}
	clusters := map[*inventory][]*group{}
	for _, g := range groups {
		for _, member := range g.members {
			clusters[member] = append(clusters[member], g)
		}
	}
	found := moves{
		from: map[ownedObject]*inventory{}, to: map[ownedObject][]*inventory{}, undeployed: map[ownedObject]*inventory{},
		deleted: map[ownedObject]string{}, atRisk: map[ownedObject]string{},
	}
	for _, from := range inventories {
		for id := range from.base {
			if from.head[id] == nil {
				found.add(ownedObject{from, id}, owners[id], clusters)
			}
		}
	}
	found.spreadRisk(inventories)
	return found
}

func (m moves) add(left ownedObject, candidates []*inventory, clusters map[*inventory][]*group) {
	var receivers []*inventory
	served := map[*group]bool{}
	for _, to := range candidates {
		enters := to.base[left.id] == nil
		if !enters && !shareCluster(left.inventory, to) {
			continue
		}
		if left.deletes(left.id) && to.passesOver(left.id) {
			continue
		}
		takesPlace := isRenamed(left.inventory, to) || staysInStage(left.inventory, to)
		shared := slices.DeleteFunc(slices.Clone(clusters[left.inventory]), func(g *group) bool {
			return !takesPlace && !slices.Contains(clusters[to], g)
		})
		if len(shared) == 0 {
			continue
		}
		if enters {
			m.from[ownedObject{to, left.id}] = left.inventory
		}
		if left.deletes(left.id) && isUndeployed(to, left.inventory) {
			m.undeployed[left] = to
			continue
		}
		for _, g := range shared {
			served[g] = true
		}
		receivers = append(receivers, to)
		m.handOver(left, to)
	}
	// In a cluster where nothing takes it over, it is still deleted.
	if len(served) >= len(left.locations()) {
		m.to[left] = receivers
	}
}

// shareCluster reports whether the deployers of two targets are known to deploy to one cluster.
func shareCluster(a, b *inventory) bool {
	return a.Deployer != nil && b.Deployer != nil && anyLocations(a, b, Location.Is)
}

// isRenamed reports whether one plain root goes as another comes, for the same cluster.
func isRenamed(from, to *inventory) bool {
	same, known := sameContext(from, to)
	replaces := from.Head == nil && to.Base == nil
	bothPlain := from.Deployer == nil && to.Deployer == nil
	mayShareContext := same || !known
	return replaces && bothPlain && mayShareContext && Renamed(from.Path, to.Path)
}

// staysInStage reports whether an object leaves a folder that no deployer names for another of the same stage.
// One of the two paths names no cluster, so nothing shows that they are for different ones.
func staysInStage(from, to *inventory) bool {
	onlyOneNamesCluster := func(x, y Location) bool { return x.environment != y.environment && (x.isStageOf(y) || y.isStageOf(x)) }
	return from.Deployer == nil && anyLocations(from, to, onlyOneNamesCluster) && isGuess(from, to)
}

// describe says where a target's objects go, and warns of those that it may delete first.
func (m moves) describe(from *inventory) (sentences []string, warnings []finding.Warning) {
	moved := map[*inventory][]manifest.ID{}
	for _, id := range slices.SortedFunc(maps.Keys(from.base), manifest.ID.Compare) {
		for _, to := range m.to[ownedObject{from, id}] {
			moved[to] = append(moved[to], id)
		}
	}
	for to, ids := range moved {
		count := fmt.Sprintf("%d objects move", len(ids))
		if len(ids) == 1 {
			count = "1 object moves"
		}
		sentences = append(sentences, fmt.Sprintf("%s to %s, which is taken to be in the same cluster.", count, to.Name))
		atRisk := slices.DeleteFunc(ids, func(id manifest.ID) bool { return !from.deletes(id) || m.deleted[ownedObject{to, id}] != "" })
		if len(atRisk) > 0 {
			warnings = append(warnings, raceWarning(from, to, atRisk))
		}
	}
	for left, to := range m.undeployed {
		if left.inventory == from && m.to[left] == nil {
			sentences = append(sentences, "What moves to "+to.Name+" is deleted, as no deployer in the repository names that folder.")
		}
	}
	slices.Sort(sentences)
	return slices.Compact(sentences), finding.Distinct(warnings)
}

func raceWarning(from, to *inventory, ids []manifest.ID) finding.Warning {
	// The list is cut short, and what holds data must stay in it.
	var first, rest []string
	for _, id := range ids {
		if manifest.HoldsData(from.base[id].Object) {
			first = append(first, id.String())
		} else {
			rest = append(rest, id.String())
		}
	}
	receiver := to.Name
	if to.Deployer != nil {
		receiver = to.Deployer.String()
	}
	verb := "hands over to"
	if from.Head == nil {
		verb = "gives way to"
	}
	return finding.HandOver.Warn(plain.List(slices.Concat(first, rest)), fmt.Sprintf("%s %s %s", from.Deployer, verb, receiver))
}
