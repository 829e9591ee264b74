package diff_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/clustertest"
)

func object(manifest string) *unstructured.Unstructured {
	var o unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &o); err != nil {
		log.Panic(err)
	}
	return &o
}

func ExampleEngine_Compare() {
	// Any rest.Config will do. This one is for a server that the example starts.
	ctx := context.Background()
	cluster, err := clustertest.Start(ctx)
	if err != nil {
		log.Panic(err)
	}
	defer cluster.Stop()

	engine, err := diff.NewEngine(cluster.Config())
	if err != nil {
		log.Panic(err)
	}
	changes, err := engine.Compare(ctx, []diff.Pair{{
		Head:     object("{apiVersion: v1, kind: Service, metadata: {name: web, namespace: default}, spec: {}}"),
		Resource: schema.GroupVersionResource{Version: "v1", Resource: "services"},
	}}, diff.Options{})
	fmt.Println(changes[0].Action, changes[0].Reasons, err)
	// Output: rejected [spec.ports: Required value] <nil>
}

func ExampleImplied() {
	change := diff.Implied(diff.Pair{
		Base: object("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: before}}"),
		Head: object("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: after}}"),
	}, diff.Options{})
	fmt.Println(change.Action)
	fmt.Print(change.Diff)
	// Output:
	// update
	// @@ data.password @@
	// -password: (hidden, old value)
	// +password: (hidden, new value)
}
