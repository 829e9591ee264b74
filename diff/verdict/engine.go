package verdict

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A Pair is one object before and after a change, and how it is deployed.
type Pair struct {
	// Base is nil for an added object, and Head for a removed one. If their names differ, Head replaces Base.
	Base, Head *manifest.Object
	// Resource is where the server keeps the kind.
	Resource schema.GroupVersionResource
	Applier  apply.Applier
	// Seeded means that the server was filled from the base manifests.
	Seeded bool

	// Force means that the deployer recreates the object to get past an immutable field. With ForceInvalid, it
	// deletes the object on any answer that the update is invalid.
	Force, ForceInvalid bool
	// Recreates is the reason why the deployer deletes and creates it without trying an update, or "".
	Recreates string
	// Keep selects fields in which the stored value is applied, and KeepManagers the managers of more.
	Keep         []field.Path
	KeepManagers []string
	// Unknown selects fields whose value in the manifests is made up, so that the stored one takes its place.
	Unknown []field.Path
	// AnyFinalNewline overlooks the newlines at the end of a stored ConfigMap's or Secret's texts.
	AnyFinalNewline bool

	// ServerSideOnlyIf is the condition under which the deployer applies server-side, or "" if its method is certain.
	ServerSideOnlyIf string

	// These are as in deployer.Policy.
	ForceAdvice                           string
	Hook, CreatesClientSide, DryRunsFirst bool
	SkipStored, OwnerLabels               map[string]string
}

// An Engine judges objects on one API server.
type Engine struct {
	client dynamic.Interface
}

// NewEngine returns an engine whose transport refuses every write that is not a dry run.
func NewEngine(config *rest.Config) (*Engine, error) {
	client, err := dynamic.NewForConfig(cluster.Guard(config, cluster.DryRun))
	if err != nil {
		return nil, err
	}
	return &Engine{client}, nil
}

// Judge returns a verdict for each pair, in their order. One that the server could not judge is implied, with an error.
func (e *Engine) Judge(ctx context.Context, pairs []Pair) []Verdict {
	reader := cluster.NewReader(e.client)
	for _, pair := range pairs {
		reader.Expect(pair.Resource, cmp.Or(pair.Head, pair.Base).GetNamespace())
	}
	verdicts := make([]Verdict, len(pairs))
	cluster.Each(len(pairs), func(i int) {
		pair := pairs[i]
		pair.Base = Decrypted(pair.Base)
		pair.Head = Decrypted(pair.Head)
		client := e.client.Resource(pair.Resource).Namespace(cmp.Or(pair.Head, pair.Base).GetNamespace())
		verdicts[i] = judge{Pair: pair, reader: reader, server: e.client, client: client}.verdict(ctx)
	})
	return verdicts
}

// Admit dry-runs the create of an object whose name may be taken. It returns the causes of a refusal,
// or an error if the server gave no answer on the object.
func (e *Engine) Admit(ctx context.Context, resource schema.GroupVersionResource, o *manifest.Object) ([]Cause, error) {
	applier := apply.Applier{Strategy: apply.Strategy{Method: apply.Replace}, Lenient: true}
	err := tryCreate(ctx, applier, e.client.Resource(resource).Namespace(o.GetNamespace()), o)
	if isRefusal(err) {
		return causesOf(err), nil
	}
	return nil, err
}

// Summarize returns one error for the reasons why some objects could not be judged, or nil if there are none.
func Summarize(reasons []string) error {
	const shown = 3
	switch len(reasons) {
	case 0:
		return nil
	case 1:
		return errors.New("1 object could not be checked: " + reasons[0])
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(reasons)))
	if len(distinct) > shown {
		distinct = append(distinct[:shown], fmt.Sprintf("and %d more causes", len(distinct)-shown))
	}
	return fmt.Errorf("%d objects could not be checked: %s", len(reasons), strings.Join(distinct, "; "))
}
