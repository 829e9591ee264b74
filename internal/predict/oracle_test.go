package predict_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/predict"
)

// An oracleKind is an object and some edits to it, as values by field path. Nothing says what an edit
// should lead to: a real apply decides.
type oracleKind struct {
	Object map[string]any
	Edits  []map[string]any
}

// TestOracle checks each verdict, and the diff that comes with it, by really making the change.
// Each edit is tried alone, and then seeded random sets of them.
func TestOracle(t *testing.T) {
	const randomSets = 3
	var kinds []oracleKind
	content, err := os.ReadFile("testdata/oracle.yaml")
	if err == nil {
		content, err = yaml.YAMLToJSON(content)
	}
	var untyped []any
	if err != nil || kubejson.Unmarshal(content, &untyped) != nil {
		t.Fatal("testdata/oracle.yaml: ", err)
	}
	for _, entry := range untyped {
		fields := entry.(map[string]any)
		kinds = append(kinds, oracleKind{manifest.Map(fields, "object"), manifest.Maps(fields, "edits")})
	}
	deploy(t, clustertest.ServerSide, "")
	servers := newServers(t, theCluster.Kubeconfig(""))
	for seed, kind := range kinds {
		base := &manifest.Object{Object: kind.Object}
		t.Run(base.GetKind(), func(t *testing.T) {
			var sets [][]map[string]any
			for _, edit := range kind.Edits {
				sets = append(sets, []map[string]any{edit})
			}
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for range randomSets {
				sets = append(sets, slices.DeleteFunc(slices.Clone(kind.Edits), func(map[string]any) bool { return random.IntN(2) == 0 }))
			}
			seen := map[diff.Action]bool{}
			for _, edits := range sets {
				seen[checkEdit(t, servers, base, edited(t, base, edits))] = true
			}
			if !seen[diff.Recreate] {
				t.Errorf("no edit reaches an immutable field; the verdicts were %v", seen)
			}
		})
	}
}

func edited(t *testing.T, base *manifest.Object, edits []map[string]any) *manifest.Object {
	head := base.DeepCopy()
	for _, edit := range edits {
		for field, value := range (&manifest.Object{Object: edit}).DeepCopy().Object {
			path, err := fieldpath.Parse(field)
			if err != nil {
				t.Fatal(err)
			}
			for _, parent := range path[:len(path)-1].Find(head.Object) {
				parent.(map[string]any)[path.LastKey()] = value
			}
		}
	}
	return head
}

func checkEdit(t *testing.T, servers *predict.Servers, base, head *manifest.Object) diff.Action {
	t.Helper()
	ctx := t.Context()
	if err := theCluster.Apply(ctx, clustertest.ServerSide, base); err != nil {
		t.Fatal(err)
	}
	defer remove(t, base)
	predicted := map[string]diff.Change{}
	for _, name := range config.Modes {
		// The sandbox takes a claim for bound, which this cluster never makes it.
		if name == diff.ModeSandbox && manifest.KindOf(base) == manifest.Claim {
			continue
		}
		result := judge(ctx, servers, pairUp(name, []*manifest.Object{base}, []*manifest.Object{head}, nil))
		if result.Err != nil {
			t.Fatalf("%s: %v", name, result.Err)
		}
		predicted[name] = append(result.Changes, diff.Change{Action: diff.Unchanged})[0]
	}
	actual := reallyApply(t, head)
	for name, change := range predicted {
		if change.Action != actual.Action || actual.Action != diff.Rejected && withoutRandom(change.Diff) != withoutRandom(actual.Diff) {
			t.Errorf("%v\n%s mode predicts %s %v:\n%s\na real apply gives %s %v:\n%s", head.Object, name, change.Action, change.Reasons, change.Diff, actual.Action, actual.Reasons, actual.Diff)
		}
	}
	return actual.Action
}

// reallyApply applies an object as a forcing deployer would, and returns what became of the stored one.
func reallyApply(t *testing.T, head *manifest.Object) diff.Change {
	t.Helper()
	ctx, client := t.Context(), theCluster.For(head)
	before, err := client.Get(ctx, head.GetName(), metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	after, err := serverSide.Send(ctx, client, head, before, nil)
	refused := err != nil
	if refused {
		remove(t, head)
		if after, err = serverSide.Send(ctx, client, head, nil, nil); err != nil {
			return diff.Change{Action: diff.Rejected, Reasons: []string{err.Error()}}
		}
	}
	change := diff.Implied(diff.Pair{Base: before, Head: after}, diff.Options{Seeded: true})
	if refused {
		change.Action = diff.Recreate
	}
	return change
}

// remove stands in for the controllers that would finish a delete.
func remove(t *testing.T, o *manifest.Object) {
	t.Helper()
	ctx, client := t.Context(), theCluster.For(o)
	err := client.Delete(ctx, o.GetName(), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if err == nil {
		_, err = client.Patch(ctx, o.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		t.Fatal(err)
	}
	if left, err := cluster.Get(ctx, client, o.GetName()); left != nil || err != nil || theCluster.Settle(ctx) != nil {
		t.Fatalf("%s is not gone: %v", manifest.IDOf(o), err)
	}
}

// withoutRandom drops the hunks about values that the server picks at random.
func withoutRandom(text string) string {
	hunks := strings.SplitAfter("\n"+text, "\n@@ ")
	return strings.Trim(strings.Join(slices.DeleteFunc(hunks[1:], func(hunk string) bool {
		return strings.HasPrefix(hunk, "spec.clusterIP") || strings.Contains(hunk, "nodePort")
	}), ""), "@ \n")
}
