package argocd

import (
	"path"

	"github.com/org/diffbot/internal/deployer"
)

type directorySpec struct {
	Recurse      bool   `json:"recurse"`
	Include      string `json:"include"`
	Exclude      string `json:"exclude"`
	AnyExtension bool   `json:"disableExtensionFilter"`
	Jsonnet      struct {
		ExtVars []deployer.JsonnetVariable `json:"extVars"`
		TLAs    []deployer.JsonnetVariable `json:"tlas"`
		Libs    []string                   `json:"libs"`
	} `json:"jsonnet"`
}

func (d *directorySpec) directory(vars *variables) deployer.Directory {
	expand := func(written []deployer.JsonnetVariable) []deployer.JsonnetVariable {
		var expanded []deployer.JsonnetVariable
		for _, variable := range written {
			variable.Value = vars.expand(variable.Value)
			expanded = append(expanded, variable)
		}
		return expanded
	}
	jsonnet := &deployer.Jsonnet{ExtVars: expand(d.Jsonnet.ExtVars), TLAs: expand(d.Jsonnet.TLAs)}
	for _, library := range d.Jsonnet.Libs {
		jsonnet.Libraries = append(jsonnet.Libraries, path.Clean("./"+library))
	}
	return deployer.Directory{
		Recurse:      d.Recurse,
		Include:      d.Include,
		Exclude:      d.Exclude,
		AnyExtension: d.AnyExtension,
		LikeArgoCD:   true,
		SkipMarker:   "+argocd:skip-file-rendering",
		Jsonnet:      jsonnet,
	}
}
