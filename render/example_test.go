package render_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/org/diffbot/render"
)

func Example() {
	files := fstest.MapFS{
		"app/kustomization.yaml": {Data: []byte("{namePrefix: prod-, resources: [settings.yaml]}")},
		"app/settings.yaml":      {Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")},
	}
	renderer := render.New()
	defer renderer.Close()

	result, err := renderer.Build(context.Background(), files, "app", render.Options{})
	if err != nil {
		log.Print(err)
	}
	for _, object := range result.Objects {
		fmt.Println(object.GetKind(), object.GetName())
	}
	// Output: ConfigMap prod-settings
}

// A deployer's settings apply to the path, and Flux fills in the variables.
func ExampleOptions() {
	files := fstest.MapFS{
		"app/settings.yaml": {Data: []byte(`{apiVersion: v1, kind: ConfigMap, metadata: {name: "settings-${REGION}"}}`)},
	}
	kustomization := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "kustomize.toolkit.fluxcd.io/v1",
		"kind":       "Kustomization",
		"metadata":   map[string]any{"name": "app"},
		"spec":       map[string]any{"targetNamespace": "shop"},
	}}
	renderer := render.New()
	defer renderer.Close()

	options := render.Options{Deployer: kustomization, Variables: map[string]string{"REGION": "eu"}}
	result, err := renderer.Build(context.Background(), files, "app", options)
	if err != nil {
		log.Print(err)
	}
	for _, object := range result.Objects {
		fmt.Println(object.GetNamespace(), object.GetName())
	}
	// Output: shop settings-eu
}

func ExampleError() {
	files := fstest.MapFS{"app/kustomization.yaml": {Data: []byte("resources:\n- gone.yaml\n")}}
	renderer := render.New()
	defer renderer.Close()

	_, err := renderer.Build(context.Background(), files, "app", render.Options{})
	if invalid, ok := errors.AsType[*render.Error](err); ok {
		fmt.Println(invalid.File, invalid.Line, invalid.Message)
	}
	// Output: app/kustomization.yaml 2 cannot read gone.yaml: no such file or folder
}
