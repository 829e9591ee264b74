package diff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/clustertest"
)

var configMaps = schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}

func configMap(name, rest string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, %s}", name, rest)
}

func TestEngine(t *testing.T) {
	cluster, err := clustertest.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Stop()
	engine, err := diff.NewEngine(cluster.Config())
	if err != nil {
		t.Fatal(err)
	}
	const (
		one    = "data: {a: one}"
		two    = "data: {a: two}"
		frozen = "immutable: true, "
	)
	stranger := apply.Applier{Strategy: apply.Strategy{Manager: "stranger"}}
	for name, c := range map[string]struct {
		base, head string
		pair       diff.Pair
		options    diff.Options
		want       string
	}{
		"created":    {"", one, diff.Pair{}, diff.Options{}, "create [] []"},
		"updated":    {one, two, diff.Pair{}, diff.Options{}, "update [data.a] []"},
		"same":       {one, one, diff.Pair{}, diff.Options{}, "unchanged [] []"},
		"deleted":    {one, "", diff.Pair{}, diff.Options{}, "delete [] []"},
		"immutable":  {frozen + one, frozen + two, diff.Pair{}, diff.Options{}, "recreate [data.a] [needs-force]"},
		"forced":     {frozen + one, frozen + two, diff.Pair{Force: true}, diff.Options{}, "recreate [data.a] []"},
		"invalid":    {one, "dat: {a: one}", diff.Pair{}, diff.Options{}, "rejected [dat data] []"},
		"ignored":    {one, two, diff.Pair{}, diff.Options{Ignore: field.MustParse("data.a")}, "unchanged [] []"},
		"overlooked": {one, two, diff.Pair{}, diff.Options{IgnoreManagers: []string{apply.Kubectl}}, "unchanged [] []"},
		"stranger":   {"data: {a: one, b: one}", one, diff.Pair{Applier: stranger}, diff.Options{}, "unchanged [] [stays-live]"},
	} {
		pair := c.pair
		pair.Resource = configMaps
		if c.base != "" {
			pair.Base = object(configMap(name, c.base))
			if err := cluster.Apply(t.Context(), clustertest.ServerSide, pair.Base); err != nil {
				t.Fatal(err)
			}
		}
		if c.head != "" {
			pair.Head = object(configMap(name, c.head))
		}
		changes, err := engine.Compare(t.Context(), []diff.Pair{pair}, c.options)
		if got := brief(changes[0]); got != c.want || err != nil {
			t.Errorf("%s gives %s, %v; want %s", name, got, err, c.want)
		}
	}

	t.Run("the stored object tells its deployer and what that adds", func(t *testing.T) {
		for strategy, tracking := range map[apply.Strategy]string{
			{Method: apply.ServerSide, Manager: apply.Flux}:   "kustomize.toolkit.fluxcd.io/name",
			{Method: apply.ClientSide, Manager: apply.ArgoCD}: "app.kubernetes.io/instance",
			{Method: apply.ServerSide, Manager: "helm"}:       "app.kubernetes.io/managed-by",
		} {
			base := object(configMap(strategy.Manager, "data: {a: one, b: one}"))
			stored := base.DeepCopy()
			stored.SetLabels(map[string]string{tracking: "apps"})
			if err := cluster.Apply(t.Context(), strategy, stored); err != nil {
				t.Fatal(err)
			}
			pair := diff.Pair{Base: base, Head: object(configMap(strategy.Manager, one)), Resource: configMaps}
			changes, err := engine.Compare(t.Context(), []diff.Pair{pair}, diff.Options{})
			if got := brief(changes[0]); got != "update [data.b] []" || err != nil {
				t.Errorf("%s gives %s, %v", strategy.Manager, got, err)
			}
		}
	})

	t.Run("a masked value is hidden in other objects too", func(t *testing.T) {
		const value = "CANARY-0123456789"
		pairs := []diff.Pair{
			{Head: object(configMap("masked", "data: {a: "+value+"}")), Resource: configMaps},
			{Head: object(configMap("quoting", "data: {b: "+value+"}")), Resource: configMaps},
		}
		options := diff.Options{Mask: field.MustParse("data.a")}
		changes, err := engine.Compare(t.Context(), pairs, options)
		got := changes[0].Diff + changes[1].Diff + diff.Implied(pairs[0], options).Diff
		if strings.Contains(got, value) || strings.Count(got, "@@ created @@") != 3 || err != nil {
			t.Errorf("got %v:\n%s", err, got)
		}
	})
}

func brief(change diff.Change) string {
	var codes []string
	for _, note := range change.Notes {
		codes = append(codes, note.Code)
	}
	return fmt.Sprint(change.Action, " ", change.Fields, codes)
}

func TestAnImageThatChangesItsNameKeepsBoth(t *testing.T) {
	for edit, want := range map[[2]string]diff.VersionChange{
		{"image: a/web:1", "image: a/web:2"}:                                           {Name: "a/web", From: "1", To: "2"},
		{"image: a/web:1", "image: b/web:1"}:                                           {Name: "b/web", From: "a/web:1", To: "1"},
		{"image: a/web", "image: b/web"}:                                               {Name: "b/web", From: "a/web:latest", To: "latest"},
		{"image: {repository: a/web, tag: v1}", "image: {repository: a/web, tag: v2}"}: {Name: "a/web", From: "v1", To: "v2"},
		{"image: {repository: a/web, tag: v1}", "image: {repository: b/web, tag: v1}"}: {Name: "b/web", From: "a/web:v1", To: "v1"},
		{"image: {repository: a/web, tag: v1}", "image: {repository: b/web, tag: v2}"}: {Name: "b/web", From: "a/web:v1", To: "v2"},
	} {
		const release = "{apiVersion: example.com/v1, kind: Release, metadata: {name: web}, values: {%s}}"
		pair := diff.Pair{Base: object(fmt.Sprintf(release, edit[0])), Head: object(fmt.Sprintf(release, edit[1]))}
		if got := diff.Implied(pair, diff.Options{}).Images; !slices.Equal(got, []diff.VersionChange{want}) {
			t.Errorf("%v gives %v", edit, got)
		}
	}
}
