package deployer

import (
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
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
	// Files are patterns for the names of files that deploy something and have no kind, such as "helmfile.yaml".
	// [Tool.App] gets each as an object of the kind [File], and reads it through [Environment.Open].
	Files []string
}

// File is the kind of the object that stands for a claimed file. Its name is the file's path.
var File = schema.GroupKind{Group: "diffbot", Kind: "File"}

// ClaimedFile returns the object that stands for a file.
func ClaimedFile(name string) *manifest.Manifest {
	file := &manifest.Manifest{Object: &manifest.Object{}, Origin: manifest.Origin{File: name}}
	file.SetGroupVersionKind(File.WithVersion("v1"))
	file.SetName(name)
	return file
}

// Has reports whether a kind is one of the tool's deployers or releases.
func (k Kinds) Has(kind schema.GroupKind) bool {
	return slices.Contains(k.Deployers, kind) || slices.Contains(k.Releases, kind)
}

// Claims reports whether the tool acts on a file, in any folder.
func (k Kinds) Claims(name string) bool {
	return slices.ContainsFunc(k.Files, func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Base(name))
		return matches
	})
}

// All returns the deployers, the releases and the settings.
func (k Kinds) All() []schema.GroupKind { return slices.Concat(k.Deployers, k.Releases, k.Settings) }

// Join returns the kinds of two tools.
func (k Kinds) Join(other Kinds) Kinds {
	return Kinds{
		Deployers: slices.Concat(k.Deployers, other.Deployers), Releases: slices.Concat(k.Releases, other.Releases),
		Settings: slices.Concat(k.Settings, other.Settings), Files: slices.Concat(k.Files, other.Files),
	}
}
