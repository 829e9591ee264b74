package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/yaml"
)

// A shippingModule holds its CRDs as files. It is not in go.mod, which would then need all that the operator does.
type shippingModule struct {
	path, version string
	// files are patterns, which leave out the kinds that only a controller writes.
	files []string
}

// Each is under the Apache License 2.0.
var shippingModules = []shippingModule{
	{"github.com/argoproj/argo-cd/v3", "v3.5.13", []string{"manifests/crds/*-crd.yaml"}},
	{"github.com/argoproj/argo-rollouts", "v1.10.0", []string{"manifests/crds/rollout-crd.yaml", "manifests/crds/*-template-crd.yaml"}},
	{"github.com/argoproj/argo-workflows/v4", "v4.0.5", []string{
		"manifests/base/crds/full/*workflows.yaml", "manifests/base/crds/full/*workflowtemplates.yaml",
	}},
	{"github.com/cert-manager/cert-manager", "v1.21.3", []string{"deploy/crds/*_certificates.yaml", "deploy/crds/*issuers.yaml"}},
	{"github.com/external-secrets/external-secrets", "v1.3.2", []string{
		"config/crds/bases/external-secrets.io_*.yaml", "config/crds/bases/*_passwords.yaml",
	}},
}

func (m shippingModule) read() ([]apiextensions.CustomResourceDefinition, error) {
	dir, err := m.download()
	if err != nil {
		return nil, err
	}
	var definitions []apiextensions.CustomResourceDefinition
	for _, pattern := range m.files {
		names, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil || len(names) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			var definition apiextensions.CustomResourceDefinition
			if err := yaml.Unmarshal(text, &definition); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			for i := range definition.Spec.Versions {
				version := &definition.Spec.Versions[i]
				// The cluster's release may be older, and have no other version.
				version.Deprecated = false
				version.DeprecationWarning = nil
				crd.EditSchema(version.Schema.OpenAPIV3Schema, transitionDropper{})
			}
			definitions = append(definitions, definition)
		}
	}
	return definitions, nil
}

// A transitionDropper drops the rules that make a field immutable. An older release may lack one,
// and diffbot would then wrongly say that the object has to be recreated.
type transitionDropper struct{}

func (d transitionDropper) Visit(schema *apiextensions.JSONSchemaProps) crd.SchemaVisitor {
	if schema != nil {
		schema.XValidations = slices.DeleteFunc(schema.XValidations, func(rule apiextensions.ValidationRule) bool {
			return strings.Contains(rule.Rule, "oldSelf")
		})
	}
	return d
}

// download returns the module's folder in the module cache.
func (m shippingModule) download() (string, error) {
	command := exec.Command("go", "mod", "download", "-json", m.path+"@"+m.version)
	command.Dir = os.TempDir() // Inside this module, the command would add to go.sum.
	answer, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, answer)
	}
	var module struct{ Dir string }
	err = json.Unmarshal(answer, &module)
	return module.Dir, err
}
