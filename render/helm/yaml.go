package helm

import (
	"encoding/json"
	"strings"

	"k8s.io/utils/lru"
	"sigs.k8s.io/yaml"
)

// A named template can return only text, so library charts pass their data through toYaml and fromYaml at each
// call. That takes half of their time, and the same texts recur within a render and from one render to the next.

const (
	conversionsKept = 1024
	// longestKept is in bytes of text.
	longestKept = 16 << 10
)

var writtenYAML, parsedYAML = lru.New(conversionsKept), lru.New(conversionsKept)

// toYAML is Helm's toYaml.
func toYAML(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	return convert(writtenYAML, string(encoded), func() string {
		// Helm writes nothing for a value that does not convert.
		text, _ := yaml.JSONToYAML(encoded)
		return strings.TrimSuffix(string(text), "\n")
	})
}

// fromYAML is Helm's fromYaml. It returns a copy, which the template may edit.
func fromYAML(text string) map[string]any {
	return copyMap(convert(parsedYAML, text, func() map[string]any {
		fields := map[string]any{}
		if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
			fields["Error"] = err.Error()
		}
		return fields
	}))
}

func convert[T any](known *lru.Cache, text string, conversion func() T) T {
	if result, found := known.Get(text); found {
		return result.(T)
	}
	result := conversion()
	if len(text) <= longestKept {
		known.Add(text, result)
	}
	return result
}
