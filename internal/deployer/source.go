package deployer

import (
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

// A Source says where manifests come from and how they are built. With only a Path, it is built as by
// kubectl: with kustomize if it has a kustomization, and as plain files if not.
type Source struct {
	// From are the files that Path is in.
	From fetch.Ref
	Path string
	// Artifact, if set, leaves files out as Flux does when it packs a source.
	Artifact *Artifact
	Format   Format

	Kustomize Kustomize
	Directory Directory
	// Chart is set if the path may be a Helm chart.
	Chart *Chart
	// Generated are the objects of a source whose Format is FormatGenerated.
	Generated []*manifest.Manifest

	// Labels and Annotations go on every object after the build.
	Labels, Annotations map[string]string
	Substitution        *Substitution
	// AlsoReads are files of the repository under review from which these settings were taken.
	AlsoReads []string
	// Known means that it can be built although its app is Unknown, as that is about another source.
	Known bool
}

// A Format is the program that turns a source into manifests.
type Format int

// The formats.
const (
	// Detect takes a kustomization if there is one, else a chart if Chart is set and there is one, else the files.
	Detect Format = iota
	FormatKustomize
	FormatDirectory
	FormatChart
	// FormatGenerated needs no build: the tool made the objects, as it does an ApplicationSet's Applications.
	FormatGenerated
)

// An Artifact holds a repository less what its .sourceignore files and Ignore match. With no rule at
// all, it leaves out media, archives and the settings of common tools.
type Artifact struct {
	// Ignore has the syntax of .gitignore.
	Ignore string
}

// Kustomize holds what a deployer adds to a kustomize build.
type Kustomize struct {
	// Overlay is merged into the folder's kustomization. Among its images, a new name or tag of "*"
	// keeps the kustomization's own. With MergeImages, a part that is left out does instead.
	Overlay                 types.Kustomization
	MergeImages             bool
	IgnoreMissingComponents bool
	// Generate makes up a kustomization for a folder that has none, from the YAML files below it.
	// It also overlooks unknown fields in the one that is there, and accepts an empty one.
	Generate bool
	// LoadAnywhere lets a kustomization load files from outside its own folder.
	LoadAnywhere bool
	// NoCharts says why helmCharts are refused, if they are.
	NoCharts string
}

// A Directory says how a folder of plain files is read.
type Directory struct {
	Recurse bool
	// Include and Exclude are globs in which * also matches a slash.
	Include, Exclude string
	// LikeArgoCD reads it as an Argo CD directory source: with dot files, with a subfolder's kustomization as one more file,
	// and past a file that is no manifest. Of two equal objects the last wins, and an object may have only a generateName.
	LikeArgoCD bool
	// DotFiles takes dot files and dot folders as kubectl does, but passes over such a file if it is no manifest.
	DotFiles bool
	// AnyExtension takes files whatever their names end in.
	AnyExtension bool
	// SkipMarker is a text that keeps a file out.
	SkipMarker string
	// Jsonnet, if set, has the .jsonnet files evaluated.
	Jsonnet *Jsonnet
}

// Jsonnet holds the inputs of Jsonnet files.
type Jsonnet struct {
	ExtVars, TLAs []JsonnetVariable
	// Libraries are folders, from the top of the source's files, that imports are searched in.
	Libraries []string
}

// A JsonnetVariable is text, or with Code an expression.
type JsonnetVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Code  bool   `json:"code"`
}

// A Substitution fills in ${NAME} in the built objects.
type Substitution struct {
	Variables map[string]string
	// Unknown names others, whose expressions are left as they are written.
	Unknown []string
	// More means that any name may be among those.
	More bool
	// Always substitutes even if there is no variable, which fills in defaults.
	Always bool
	// Guessed means that no deployer is known to substitute, so an expression that fails is no error.
	Guessed bool
	// Disable is the key of a label or annotation whose value "disabled" exempts an object.
	Disable string
}
