package gitops

import (
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/fetch"
)

// A Chart says how a Helm chart is rendered.
type Chart struct {
	// Release and Namespace are the chart's own name and "default" where they are empty.
	Release, Namespace string
	// Values are merged over the chart's own, in this order.
	Values []Values
	// KubeVersion and APIVersions, where set, replace the server's.
	KubeVersion string
	APIVersions []string
	SkipCRDs    bool
	SkipSchema  bool
	// PostRenderers are kustomize builds, each over the output of the one before.
	PostRenderers []types.Kustomization
	// Guessed means that nothing installs the chart, so its default values stand in.
	Guessed bool
}

// Values is one layer of a release's values: a file, YAML text or a parameter.
type Values struct {
	// File is a path from the top of the chart's own files, or of From if that is set. It may be a glob or a URL.
	File string
	From *fetch.Ref
	// Optional passes over a File that is missing.
	Optional bool
	YAML     string
	// Set, SetString and SetFile are as helm's flags of those names, with SetFile's value in File.
	Set, SetString, SetFile string
}
