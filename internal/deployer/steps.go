package deployer

import "cmp"

// Steps are the points at which a deployer applies an object, in their order. A hook may have two or none,
// and no object has any where the deployer applies all at once.
type Steps struct {
	// Install is for the first sync of an app, and Upgrade for each later one.
	Install, Upgrade []Step
}

// A Step is a point of a sync.
type Step struct {
	Phase Phase
	// Wave is Argo CD's sync wave or Helm's hook weight.
	Wave int
	// Name and KindOrder order the objects of a wave, if the deployer applies them one by one.
	Name      string
	KindOrder int

	// Waits means that the deployer starts no later step until the object is ready or has run.
	Waits bool
	// EndsWithPhase means that the deployer deletes the object before the next phase.
	EndsWithPhase bool

	// When names the step in a sentence, as in "in sync wave 1".
	When string
	// Advice is a sentence on how the object can get in time what it needs.
	Advice string
}

// A Phase is a part of a sync.
type Phase int

// The phases. Only hooks are applied outside of SyncPhase.
const (
	PreSyncPhase Phase = iota - 1
	SyncPhase
	PostSyncPhase
)

// Before reports whether a step ends before another one starts.
func (s Step) Before(other Step) bool {
	return cmp.Or(
		cmp.Compare(s.Phase, other.Phase),
		cmp.Compare(s.Wave, other.Wave),
		cmp.Compare(s.Name, other.Name),
		cmp.Compare(s.KindOrder, other.KindOrder),
	) < 0
}
