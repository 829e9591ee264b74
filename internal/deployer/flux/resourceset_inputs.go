package flux

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

const (
	permute   = "Permute"
	maxInputs = 10_000
)

// An input is what "inputs" gives in one run of a set's templates.
type input = map[string]any

type providerReference struct {
	Name     string                `json:"name"`
	Selector *metav1.LabelSelector `json:"selector"`
}

// A provider is an object that gives inputs: a ResourceSetInputProvider, or the set itself.
type provider struct {
	Kind, Namespace, Name string
	Inputs                []input
}

// providers are those that a set takes inputs from.
type providers struct {
	static []provider
	// variables are those that are left in the static ones.
	variables []string
	// unknown says why there are more inputs, and definitions hold what those are made from.
	unknown     string
	definitions []any
}

// findProviders returns an error only if the operator fails too.
func findProviders(ctx context.Context, env deployer.Environment, set *manifest.Manifest, references []providerReference) (providers, error) {
	var found providers
	var names []string
	for _, reference := range references {
		selected, err := providerNames(ctx, env, set.GetNamespace(), reference)
		if err != nil {
			return found, err
		}
		if len(selected) == 0 {
			found.unknown = "no input provider in the repository matches its selector"
		}
		names = append(names, slices.DeleteFunc(selected, func(name string) bool { return slices.Contains(names, name) })...)
	}
	for _, name := range names {
		id := manifest.ID{GroupKind: inputProviderKind, Namespace: set.GetNamespace(), Name: name}
		object, err := env.Find(ctx, id)
		if errors.Is(err, deployer.ErrMissing) {
			return found, fmt.Errorf("it takes inputs from %s, but %w", id, err)
		}
		if err != nil {
			found.unknown = fmt.Sprintf("it takes inputs from %s, but %v", id, err)
			continue
		}
		spec := definition(object.Object)
		if manifest.String(spec, "type") != "Static" {
			found.unknown = fmt.Sprintf("the inputs of %s come from outside the repository", id)
			found.definitions = append(found.definitions, spec)
			continue
		}
		found.variables = append(found.variables, object.Variables...)
		values := []input{manifest.Map(spec, "defaultValues")}
		found.static = append(found.static, provider{Kind: id.Kind, Namespace: id.Namespace, Name: name, Inputs: values})
	}
	return found, nil
}

// providerNames returns the name in a reference, or those that its selector matches in a namespace.
func providerNames(ctx context.Context, env deployer.Environment, namespace string, reference providerReference) ([]string, error) {
	if reference.Selector == nil {
		return []string{reference.Name}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(reference.Selector)
	if err != nil {
		return nil, fmt.Errorf("a selector in spec.inputsFrom is not valid: %w", err)
	}
	var names []string
	for _, m := range env.List(ctx, inputProviderKind, "") {
		isBeside := namespace == "" || cmp.Or(m.GetNamespace(), namespace) == namespace
		if isBeside && selector.Matches(labels.Set(m.GetLabels())) {
			names = append(names, m.GetName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// An inputSet is an input, with the stand-ins that it holds for ids.
type inputSet struct {
	values   input
	standIns []string
}

// exported returns a provider's inputs with the fields that the operator adds.
func (p provider) exported() []inputSet {
	var sets []inputSet
	for i, written := range p.Inputs {
		id := standInID(fmt.Sprint(p.Kind, "/", p.Name, "/", i))
		values := input{"id": id}
		maps.Copy(values, written)
		values["provider"] = map[string]any{"apiVersion": operatorGroup + "/v1", "kind": p.Kind, "name": p.Name, "namespace": p.Namespace}
		sets = append(sets, inputSet{values, []string{id}})
	}
	return sets
}

// standInID has the shape of an id, which is a checksum of what only the cluster knows. Its nine digits
// keep it from turning up in an object by chance.
func standInID(seed string) string {
	return strconv.Itoa(100_000_000 + int(crc32.ChecksumIEEE([]byte(seed))%900_000_000))
}

// combineInputs applies a set's input strategy.
func combineInputs(spec resourceSetSpec, all []provider) ([]inputSet, error) {
	var sets []inputSet
	if spec.InputStrategy.Name != permute {
		for _, p := range all {
			sets = append(sets, p.exported()...)
		}
		return sets, nil
	}
	if !spec.InputStrategy.IncludeEmptyProviders {
		all = slices.DeleteFunc(all, func(p provider) bool { return len(p.Inputs) == 0 })
	}
	if len(all) > 0 {
		sets = []inputSet{{values: input{}}}
	}
	for _, p := range all {
		if len(sets)*len(p.Inputs) > maxInputs {
			return nil, fmt.Errorf("its inputs have more than the limit of %d permutations", maxInputs)
		}
		sets = product(sets, providerKey(p.Name), p.exported())
	}
	for i, set := range sets {
		id := standInID(strings.Join(set.standIns, ","))
		set.values["id"] = id
		sets[i].standIns = append(sets[i].standIns, id)
	}
	return sets, nil
}

// product joins each of some inputs with each of a provider's, which go under a key.
func product(sets []inputSet, key string, more []inputSet) []inputSet {
	var joined []inputSet
	for _, set := range sets {
		for _, next := range more {
			values := maps.Clone(set.values)
			values[key] = next.values
			joined = append(joined, inputSet{values, slices.Concat(set.standIns, next.standIns)})
		}
	}
	return joined
}

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// providerKey turns the name of an object into one that a template can write after a dot.
func providerKey(name string) string {
	return strings.Trim(notInKey.ReplaceAllString(strings.ToLower(name), "_"), "_")
}
