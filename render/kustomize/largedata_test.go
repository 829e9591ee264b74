package kustomize

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/render/worker"
)

type withholding struct {
	Objects  []string
	Withheld bool
	Failed   bool
}

// withholdingTask builds the folder "root", and tells whether kustomize was spared any data.
var withholdingTask = worker.Define("withholding", func(parent *worker.Parent, _ struct{}) withholding {
	built, err := Build(parent, Job{}, "root")
	result := withholding{Failed: err != nil}
	for _, m := range built.Manifests {
		encoded, _ := m.MarshalJSON()
		result.Objects = append(result.Objects, strings.TrimSpace(string(encoded)))
	}
	if l, err := load(parent, Job{}, "root"); err == nil {
		uses, _, _ := l.uses()
		marked := markDocuments(l, uses).marked
		withholdLargeData(l, marked)
		result.Withheld = slices.ContainsFunc(marked, func(d *document) bool { return d.withheld != nil })
	}
	return result
})

func init() { withholdingTask.Register() }

func TestLargeDataBuildsAsInKustomize(t *testing.T) {
	var keys strings.Builder
	values := []string{"text", "'7'", "yes", "|\n    two\n    lines"}
	for i := range manyKeys {
		fmt.Fprintf(&keys, "  key-%d: %s\n", i, values[i%len(values)])
	}
	const secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: small}\nstringData: {a: b}\n"
	for name, test := range map[string]struct {
		settings, more  string
		withheld, fails bool
	}{
		"alone":                 {withheld: true},
		"before another object": {more: secret, withheld: true},
		"renamed and labelled":  {settings: "namespace: n1\nnamePrefix: a-\nlabels: [{pairs: {a: b}}]", withheld: true},
		"beside a generator":    {settings: "configMapGenerator: [{name: other, literals: [a=b]}]", withheld: true},
		"merged into":           {settings: "configMapGenerator: [{name: large, behavior: merge, literals: [a=b]}]"},
		"patched":               {settings: `patches: [{target: {name: large}, patch: '[{"op": "remove", "path": "/data/key-1"}]'}]`},
		"labelled in its data":  {settings: "labels: [{pairs: {a: b}, fields: [{path: data}]}]"},
		"with a repeated key":   {more: "  key-0: again\n", fails: true},
		"with a number":         {more: "  port: 80\n"},
	} {
		t.Run(name, func(t *testing.T) {
			archive := "-- root/kustomization.yaml --\nresources: [all.yaml]\n" + test.settings + "\n-- root/all.yaml --\n" +
				"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: large}\ndata:\n" + keys.String() + test.more
			want, wantErr := kustomizeBuild(archive)
			access := &worker.Access{Trees: []fs.FS{filetest.FS(archive)}}
			got, err := withholdingTask.Run(t.Context(), workers, access, struct{}{})
			if err != nil || got.Withheld != test.withheld {
				t.Fatalf("withheld is %v, with the error %v", got.Withheld, err)
			}
			if got.Failed != test.fails || !test.fails && !slices.Equal(got.Objects, want) {
				t.Errorf("got %.600q\nwant %.600q, %v", got.Objects, want, wantErr)
			}
		})
	}
}
