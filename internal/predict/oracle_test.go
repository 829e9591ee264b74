package predict_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/kube/manifest"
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
	if testing.Short() {
		t.Skip("it really applies each edit")
	}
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
		for selector, value := range (&manifest.Object{Object: edit}).DeepCopy().Object {
			path, err := field.Parse(selector)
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
		result := runTarget(ctx, servers, pairUp(name, []*manifest.Object{base}, []*manifest.Object{head}, nil))
		if result.Err != nil {
			t.Fatalf("%s: %v", name, result.Err)
		}
		predicted[name] = append(result.Changes, diff.Change{Action: diff.Unchanged})[0]
	}
	action, before, after := reallyApply(t, head)
	for name, change := range predicted {
		if change.Action != action {
			t.Errorf("%v\n%s mode predicts %s %v, and a real apply gives %s", head.Object, name, change.Action, change.Reasons, action)
		} else if action != diff.Rejected {
			checkDiff(t, name, change, before, after)
		}
	}
	return action
}

// checkDiff holds a change against the objects that the server really stored, with none of the code that made it.
func checkDiff(t *testing.T, mode string, change diff.Change, before, after *manifest.Object) {
	t.Helper()
	for sign, sides := range map[string][2]*manifest.Object{"-": {before, after}, "+": {after, before}} {
		other := leaves(sides[1].Object, "")
		for _, leaf := range leaves(sides[0].Object, "") {
			path, value, _ := strings.Cut(leaf, "=")
			shown := regexp.MustCompile(`(?m)^\` + sign + `.*(` + regexp.QuoteMeta(value) + `|\(hidden|\(assigned)`)
			if !slices.Contains(other, leaf) && !shown.MatchString(change.Diff) {
				t.Errorf("%s mode does not show %s%s of %s in:\n%s", mode, sign, value, path, change.Diff)
			}
		}
	}
	for _, selector := range change.Fields {
		path, err := field.Parse(selector)
		if err == nil && !serverChosen.MatchString("."+selector) && reflect.DeepEqual(path.Find(before.Object), path.Find(after.Object)) {
			t.Errorf("%s mode shows %s, which a real apply leaves as it is:\n%s", mode, selector, change.Diff)
		}
	}
}

// serverChosen matches the paths of the values that the server keeps for itself, or picks at random.
var serverChosen = regexp.MustCompile(`^\.status|^\.metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields)|` +
	`controller-uid|template\.generation|\.clusterIP|[nN]odePort|\.volumeClaimTemplates\.status`)

// leaves returns each scalar in a value as PATH=VALUE. The items of a list share a path.
func leaves(value any, path string) []string {
	var found []string
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			found = append(found, leaves(item, path+"."+key)...)
		}
	case []any:
		for _, item := range value {
			found = append(found, leaves(item, path)...)
		}
	default:
		if text := fmt.Sprint(value); value != nil && !serverChosen.MatchString(path) && !strings.HasPrefix(text, "kube-api-access-") {
			found = append(found, path+"="+text)
		}
	}
	return found
}

// reallyApply applies an object as a forcing deployer would, and returns what became of the stored one.
func reallyApply(t *testing.T, head *manifest.Object) (action diff.Action, before, after *manifest.Object) {
	t.Helper()
	ctx, client := t.Context(), theCluster.For(head)
	before, err := client.Get(ctx, head.GetName(), metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	options := metav1.ApplyOptions{FieldManager: "kubectl", Force: true}
	after, err = client.Apply(ctx, head.GetName(), head, options)
	if err == nil {
		if slices.Equal(slices.Sorted(slices.Values(leaves(before.Object, ""))), slices.Sorted(slices.Values(leaves(after.Object, "")))) {
			return diff.Unchanged, before, after
		}
		return diff.Update, before, after
	}
	remove(t, head)
	after, err = client.Apply(ctx, head.GetName(), head, options)
	if err != nil {
		return diff.Rejected, before, nil
	}
	return diff.Recreate, before, after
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
