package argocd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxResults is the most Applications of one set, and the most results of one generator.
const maxResults = 5000

var errTooMany = fmt.Errorf("its generators give more than the limit of %d results", maxResults)

// A result is what a generator gives for one Application.
type result struct {
	params params
	// from is the file or folder that it stands for, if any.
	from string
}

func (r result) explain(err error) error {
	if r.from == "" {
		return err
	}
	return fmt.Errorf("%s: %w", r.from, err)
}

// generatorKinds returns those that an entry of generators holds. Like the controller, it overlooks other keys.
func generatorKinds(written map[string]any) []string {
	known := []string{"list", "clusters", "git", "scmProvider", "clusterDecisionResource", "pullRequest", "matrix", "merge", "plugin"}
	return slices.DeleteFunc(known, func(kind string) bool { return written[kind] == nil })
}

// run returns the results that pass a generator's selector. outer is the first half of a matrix, or nil.
func (g *generation) run(kind string, written map[string]any, outer params) ([]result, error) {
	selector, err := decode[metav1.LabelSelector](written["selector"], "selector")
	if err != nil {
		return nil, err
	}
	if len(outer) > 0 {
		written, err = g.templates.renderGenerator(written, outer)
		if err != nil {
			return nil, err
		}
	}
	var results []result
	switch kind {
	case "list":
		results, err = runAs(g.list, written, kind)
	case "clusters":
		results, err = runAs(g.clusters, written, kind)
	case "git":
		results, err = runAs(g.git, written, kind)
	case "matrix":
		results, err = runAs(g.matrix, written, kind)
	case "merge":
		results, err = runAs(g.merge, written, kind)
	default:
		results, err = g.outside(kind, written)
	}
	if err != nil {
		return nil, err
	}
	if len(results) > maxResults {
		return nil, errTooMany
	}
	if written["selector"] == nil {
		return results, nil
	}
	return slices.DeleteFunc(results, func(r result) bool { return !selects(selector, flatten(r.params)) }), checkSelector(selector)
}

func runAs[T any](generate func(T) ([]result, error), written map[string]any, kind string) ([]result, error) {
	generator, err := decode[T](written[kind], kind)
	if err != nil {
		return nil, err
	}
	return generate(generator)
}

// child runs one of the generators in a matrix or a merge.
func (g *generation) child(written map[string]any, outer params) ([]result, error) {
	kinds := generatorKinds(written)
	if len(kinds) != 1 {
		return nil, fmt.Errorf("an entry of a matrix or merge holds %d generators, and must hold one", len(kinds))
	}
	return g.run(kinds[0], written, outer)
}

type listGenerator struct {
	Elements     []json.RawMessage `json:"elements"`
	ElementsYAML string            `json:"elementsYaml"`
}

func (g *generation) list(list listGenerator) ([]result, error) {
	var results []result
	for i, encoded := range list.Elements {
		var element params
		if json.Unmarshal(encoded, &element) != nil {
			return nil, fmt.Errorf("element %d of a list is not a map", i+1)
		}
		if !g.Spec.GoTemplate {
			values, _ := element["values"].(map[string]any)
			for key, value := range values {
				element["values."+key] = value
			}
			if values != nil {
				delete(element, "values")
			}
			for _, key := range slices.Sorted(maps.Keys(element)) {
				if _, isText := element[key].(string); !isText {
					return nil, fmt.Errorf("%s in element %d of a list is not a string, which needs goTemplate", key, i+1)
				}
			}
		}
		results = append(results, result{params: element})
	}
	elements, err := fromYAML[[]params](list.ElementsYAML)
	if err != nil {
		return nil, fmt.Errorf("elementsYaml: %w", err)
	}
	for _, element := range elements {
		results = append(results, result{params: element})
	}
	return results, nil
}

type clustersGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   map[string]string    `json:"values"`
	FlatList bool                 `json:"flatList"`
}

func (g *generation) clusters(generator clustersGenerator) ([]result, error) {
	g.askedForClusters = true
	if err := checkSelector(generator.Selector); err != nil {
		return nil, err
	}
	var all []params
	addBuiltIn := len(generator.Selector.MatchLabels)+len(generator.Selector.MatchExpressions) == 0
	for _, known := range g.Clusters {
		if !selects(generator.Selector, known.Labels) {
			continue
		}
		if !known.readable() {
			return nil, errUnknownClusters
		}
		addBuiltIn = addBuiltIn && known.Server != inClusterServer
		all = append(all, g.templates.clusterParams(known))
	}
	if addBuiltIn {
		all = append(all, params{"name": inClusterName, "nameNormalized": inClusterName, "server": inClusterServer, "project": ""})
	}
	if len(all) == 0 && !slices.ContainsFunc(g.Clusters, func(c cluster) bool { return hasKeysOf(generator.Selector, c.Labels) }) {
		g.expectsOthers = true
	}
	var results []result
	for _, params := range all {
		if err := g.templates.addValues(params, generator.Values); err != nil {
			return nil, err
		}
		results = append(results, result{params: params})
	}
	if generator.FlatList {
		return []result{{params: params{"clusters": all}}}, nil
	}
	return results, nil
}

type nestedGenerator struct {
	Generators []map[string]any `json:"generators"`
	MergeKeys  []string         `json:"mergeKeys"`
}

func (g *generation) matrix(matrix nestedGenerator) ([]result, error) {
	if len(matrix.Generators) != 2 {
		return nil, fmt.Errorf("a matrix has %d generators, and must have two", len(matrix.Generators))
	}
	firsts, err := g.child(matrix.Generators[0], nil)
	if err != nil {
		return nil, err
	}
	var results []result
	for _, first := range firsts {
		seconds, err := g.child(matrix.Generators[1], first.params)
		if err != nil {
			return nil, first.explain(err)
		}
		if len(results)+len(seconds) > maxResults {
			return nil, errTooMany
		}
		for _, second := range seconds {
			both, err := g.templates.combine(first.params, second.params)
			combined := result{params: both, from: cmp.Or(second.from, first.from)}
			if err != nil {
				return nil, combined.explain(err)
			}
			results = append(results, combined)
		}
	}
	return results, nil
}

// override merges maps deeply, and changes neither side.
func override(base, over map[string]any) map[string]any {
	merged := make(map[string]any, len(base)+len(over))
	maps.Copy(merged, base)
	for key, value := range over {
		merged[key] = value
		if below, above := asMap(base[key]), asMap(value); below != nil && above != nil {
			merged[key] = override(below, above)
		}
	}
	return merged
}

// asMap returns nil for what is no map. Labels and values are maps of strings, as in the controller,
// where that decides what a missing key gives.
func asMap(value any) map[string]any {
	pairs, ok := value.(map[string]string)
	if !ok {
		fields, _ := value.(map[string]any)
		return fields
	}
	fields := make(map[string]any, len(pairs))
	for key, text := range pairs {
		fields[key] = text
	}
	return fields
}

func (g *generation) merge(merge nestedGenerator) ([]result, error) {
	if len(merge.Generators) < 2 || len(merge.MergeKeys) == 0 {
		return nil, errors.New("a merge needs mergeKeys and at least two generators")
	}
	var merged []result
	positions := map[string]int{}
	for i, written := range merge.Generators {
		results, err := g.child(written, nil)
		if err != nil {
			return nil, err
		}
		seen := map[string]bool{}
		for _, next := range results {
			key := mergeKey(next.params, merge.MergeKeys)
			if seen[key] {
				return nil, next.explain(fmt.Errorf("generator %d of a merge gives several results with the same mergeKeys", i+1))
			}
			seen[key] = true
			position, found := positions[key]
			switch {
			case i == 0:
				positions[key] = len(merged)
				merged = append(merged, next)
			case found:
				merged[position].params = override(merged[position].params, next.params)
			default:
				g.expectsOthers = true
			}
		}
	}
	return merged, nil
}

func mergeKey(from params, keys []string) string {
	values := make([]any, len(keys))
	for i, key := range keys {
		values[i] = from[key]
	}
	// Parameters come from JSON, so they always encode.
	encoded, _ := json.Marshal(values)
	return string(encoded)
}
