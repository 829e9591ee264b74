package argocd

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// params are what a template is filled in with. Without goTemplate they are flat, with dots in their keys.
type params = map[string]any

func (t *templates) goTemplate() bool { return t.base != nil }

// add sets a nested parameter, or without goTemplate a flat one for each of its leaves.
func (t *templates) add(to params, key string, value any) {
	if t.goTemplate() {
		to[key] = value
		return
	}
	for name, text := range flatten(params{key: value}) {
		to[name] = text
	}
}

// addValues adds a generator's values, which are templates over the other parameters.
func (t *templates) addValues(to params, values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	rendered := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text, err := t.render(values[key], to)
		if err != nil {
			return fmt.Errorf("values.%s: %w", key, err)
		}
		rendered[key] = text
	}
	t.add(to, "values", rendered)
	return nil
}

func (t *templates) clusterParams(known cluster) params {
	found := params{"name": known.Name, "nameNormalized": normalize(known.Name), "server": known.Server, "project": known.Project}
	metadata := map[string]any{}
	for place, pairs := range map[string]map[string]string{"labels": known.Labels, "annotations": known.Annotations} {
		if len(pairs) > 0 {
			metadata[place] = pairs
		}
	}
	t.add(found, "metadata", metadata)
	return found
}

// combine joins the halves of a matrix. With goTemplate the first wins, and without it they must agree.
func (t *templates) combine(first, second params) (params, error) {
	if t.goTemplate() {
		return override(second, first), nil
	}
	both := params{}
	for key, value := range first {
		both[key] = fmt.Sprint(value)
	}
	for _, key := range slices.Sorted(maps.Keys(second)) {
		text := fmt.Sprint(second[key])
		if both[key] != nil && both[key] != text {
			return nil, fmt.Errorf("the generators of a matrix give different values for %s", key)
		}
		both[key] = text
	}
	return both, nil
}

// addPath adds the parameters that describe a folder and, unless its name is empty, a file in it.
func (t *templates) addPath(to params, prefix, folder, file string) {
	parts := map[string]any{"basename": path.Base(folder), "basenameNormalized": normalize(path.Base(folder))}
	if file != "" {
		parts["filename"] = file
		parts["filenameNormalized"] = normalize(file)
	}
	segments := strings.Split(folder, "/")
	if !t.goTemplate() {
		key := strings.TrimPrefix(prefix+".path", ".")
		to[key] = folder
		for i, segment := range segments {
			to[key+"["+strconv.Itoa(i)+"]"] = segment
		}
		t.add(to, key, parts)
		return
	}
	parts["path"] = folder
	parts["segments"] = segments
	if prefix == "" {
		to["path"] = parts
	} else {
		to[prefix] = map[string]any{"path": parts}
	}
}

// flatten returns each leaf as text, under its keys and indexes joined with dots.
func flatten(nested params) map[string]string {
	flat := map[string]string{}
	var visit func(name string, value any)
	visit = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any, map[string]string:
			for key, item := range asMap(value) {
				visit(name+"."+key, item)
			}
		case []any:
			for i, item := range value {
				visit(name+"."+strconv.Itoa(i), item)
			}
		default:
			flat[name] = fmt.Sprint(value)
		}
	}
	for key, value := range nested {
		visit(key, value)
	}
	return flat
}
