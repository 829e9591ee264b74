// Command generate writes the built-in CRDs, from the Go types of the API modules that go.mod names
// and from the CRD files that some other modules ship.
// It is a module of its own, so that diffbot depends on none of them.
package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/loader"
)

const output = "../crds"

// Each module is under the Apache License 2.0. Beside it is where its API types are.
var modules = [][2]string{
	{"github.com/fluxcd/helm-controller/api", "/..."},
	{"github.com/fluxcd/image-automation-controller/api", "/..."},
	{"github.com/fluxcd/image-reflector-controller/api", "/..."},
	{"github.com/fluxcd/kustomize-controller/api", "/..."},
	{"github.com/fluxcd/notification-controller/api", "/..."},
	{"github.com/fluxcd/source-controller/api", "/..."},
	{"github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring", "/..."},
	{"sigs.k8s.io/gateway-api", "/apis/..."},
}

// Gateway API writes what only one of its two channels has into a field's comment.
var experimentalEnum = regexp.MustCompile(`<gateway:experimental:validation:Enum=([^>]+)>`)

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	definitions, err := parse()
	if err != nil {
		return err
	}
	for _, module := range shippingModules {
		shipped, err := module.read()
		if err != nil {
			return fmt.Errorf("%s: %w", module.path, err)
		}
		definitions = append(definitions, shipped...)
	}
	if err := os.RemoveAll(output); err != nil {
		return err
	}
	for _, definition := range definitions {
		if err := write(simplify(definition)); err != nil {
			return err
		}
	}
	return writeSources()
}

func parse() ([]apiextensions.CustomResourceDefinition, error) {
	var patterns []string
	for _, module := range modules {
		patterns = append(patterns, module[0]+module[1])
	}
	var generator genall.Generator = crd.Generator{}
	loaded, err := genall.Generators{&generator}.ForRoots(patterns...)
	if err != nil {
		return nil, err
	}
	parser := &crd.Parser{Collector: loaded.Collector, Checker: loaded.Checker}
	crd.AddKnownTypes(parser)
	for _, root := range loaded.Roots {
		parser.NeedPackage(root)
	}
	var definitions []apiextensions.CustomResourceDefinition
	for _, kind := range crd.FindKubeKinds(parser, crd.FindMetav1(loaded.Roots)) {
		parser.NeedCRDFor(kind, nil)
		if definition, found := parser.CustomResourceDefinitions[kind]; found {
			crd.FixTopLevelMetadata(definition)
			definitions = append(definitions, definition)
		}
	}
	if loader.PrintErrors(loaded.Roots, packages.TypeError) || len(definitions) == 0 {
		return nil, errors.New("the API modules could not be read")
	}
	return definitions, nil
}

// simplify keeps what validation needs. A cluster may have an older release or either channel of Gateway API,
// so every version is served, and whatever either channel accepts is accepted.
func simplify(definition apiextensions.CustomResourceDefinition) apiextensions.CustomResourceDefinition {
	definition.Spec.Conversion = nil
	for i := range definition.Spec.Versions {
		version := &definition.Spec.Versions[i]
		version.Served = true
		version.AdditionalPrinterColumns = nil
		crd.EditSchema(version.Schema.OpenAPIV3Schema, widener{})
		if definition.Spec.Group == "notification.toolkit.fluxcd.io" {
			allowAnyKind(version.Schema.OpenAPIV3Schema)
		}
		if definition.Spec.Names.Kind == "ApplicationSet" {
			crd.EditSchema(version.Schema.OpenAPIV3Schema.Properties["spec"].Properties["generators"].Items.Schema, templateOpener{})
		}
		if definition.Spec.Group == "argoproj.io" {
			allowAnything(version.Schema.OpenAPIV3Schema, "status")
		}
		crd.TruncateDescription(version.Schema.OpenAPIV3Schema, 0)
	}
	return definition
}

type widener struct{}

func (w widener) Visit(schema *apiextensions.JSONSchemaProps) crd.SchemaVisitor {
	if schema == nil {
		return w
	}
	if marker := experimentalEnum.FindStringSubmatch(schema.Description); marker != nil {
		schema.Enum = nil
		for value := range strings.SplitSeq(marker[1], ";") {
			schema.Enum = append(schema.Enum, apiextensions.JSON{Raw: fmt.Appendf(nil, "%q", value)})
		}
	}
	return w
}

// allowAnyKind drops the list of kinds that an Alert or a Receiver may name.
// The Flux Operator and other add-ons patch their own into it.
func allowAnyKind(root *apiextensions.JSONSchemaProps) {
	for _, list := range []string{"eventSources", "resources"} {
		items := root.Properties["spec"].Properties[list].Items
		if items == nil {
			continue
		}
		kind := items.Schema.Properties["kind"]
		kind.Enum = nil
		items.Schema.Properties["kind"] = kind
	}
}

// A templateOpener drops the copy of an Application's schema that each generator of an ApplicationSet has.
// These are most of the CRD, and make it slow to install.
type templateOpener struct{}

func (o templateOpener) Visit(schema *apiextensions.JSONSchemaProps) crd.SchemaVisitor {
	if schema != nil {
		allowAnything(schema, "template")
	}
	return o
}

// allowAnything drops the schema of an object's field, if it has that field.
func allowAnything(parent *apiextensions.JSONSchemaProps, name string) {
	if _, found := parent.Properties[name]; found {
		parent.Properties[name] = apiextensions.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	}
}

func write(definition apiextensions.CustomResourceDefinition) error {
	spec, err := json.Marshal(definition.Spec)
	if err != nil {
		return err
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err = writer.Write(spec)
	dir := filepath.Join(output, string(definition.Spec.Scope))
	if err := errors.Join(err, writer.Close(), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, definition.Spec.Names.Kind+"."+definition.Spec.Group+".json.gz"), zipped.Bytes(), 0o644)
}

func writeSources() error {
	list := exec.Command("go", "list", "-m", "-f", "- {{.Path}} {{.Version}}")
	for _, module := range modules {
		list.Args = append(list.Args, module[0])
	}
	versions, err := list.Output()
	if err != nil {
		return err
	}
	text := "# Built-in CRDs\n\n`go generate ./diff/schemas` writes this folder.\n" +
		"Each file is the `spec` of a CRD, without descriptions and with some parts widened.\n" +
		"They are made from the Go types of these modules, each under the Apache License 2.0:\n\n"
	versions = append(versions, "\nand from the CRD files of these, each under the same licence:\n\n"...)
	for _, module := range shippingModules {
		versions = fmt.Appendf(versions, "- %s %s\n", module.path, module.version)
	}
	return os.WriteFile(filepath.Join(output, "README.md"), slices.Concat([]byte(text), versions), 0o644)
}
