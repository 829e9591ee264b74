package deployer

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kinds are the kinds of object that a tool acts on.
type Kinds struct {
	// Deployers name folders, which may hold more deployers, or generate deployers themselves.
	Deployers []schema.GroupKind
	// Releases are deployers of a chart. They are many and seldom lead to others, so the roots that hold
	// them are built only when the change can reach them.
	Releases []schema.GroupKind
	// Settings are the tool's other kinds that deployers look up, such as sources and projects.
	Settings []schema.GroupKind
}

// Has reports whether a kind is one of the tool's deployers or releases.
func (k Kinds) Has(kind schema.GroupKind) bool {
	return slices.Contains(k.Deployers, kind) || slices.Contains(k.Releases, kind)
}

// All returns the deployers, the releases and the settings.
func (k Kinds) All() []schema.GroupKind { return slices.Concat(k.Deployers, k.Releases, k.Settings) }

// Join returns the kinds of two tools.
func (k Kinds) Join(other Kinds) Kinds {
	return Kinds{
		Deployers: slices.Concat(k.Deployers, other.Deployers),
		Releases:  slices.Concat(k.Releases, other.Releases),
		Settings:  slices.Concat(k.Settings, other.Settings),
	}
}
