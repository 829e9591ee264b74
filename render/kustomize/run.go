package kustomize

import (
	"bytes"
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/org/diffbot/render/yamlnode"
)

// An output is an object as kustomize built it.
type output struct {
	head
	json []byte
	mark int
}

func newDisk(l *layout) disk {
	served := map[place][]byte{}
	for _, f := range l.files {
		if f.roles == asResource {
			served[f.path] = bytes.Join(f.lines, nil)
		} else if f.roles&asData == 0 {
			served[f.path] = f.text
		}
	}
	for _, f := range l.folders {
		served[f.path] = f.text
	}
	return disk{trees: l.trees, served: served}
}

// buildWhole keeps a custom OpenAPI schema to its own build. kustomize has one schema for the whole process.
func buildWhole(l *layout, files disk) ([]output, error) {
	for _, f := range l.folders {
		if len(f.k.OpenAPI) > 0 {
			openapi.ResetOpenAPI()
			defer openapi.ResetOpenAPI()
			break
		}
	}
	return run(l, files)
}

func run(l *layout, files disk) (outputs []output, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			outputs, err = nil, fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionNone
	if l.loadAnywhere {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	built, err := krusty.MakeKustomizer(options).Run(files, l.root.path.dir().virtual())
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		o := output{mark: takeMark(&resource.RNode)}
		o.APIVersion = resource.GetApiVersion()
		o.Kind = resource.GetKind()
		o.Metadata.Namespace = resource.GetNamespace()
		o.Metadata.Name = resource.GetName()
		o.json, err = yamlnode.ToJSON(&resource.RNode)
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", o.Kind, o.Metadata.Name, err)
		}
		outputs = append(outputs, o)
	}
	return outputs, nil
}
