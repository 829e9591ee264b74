package helm

import (
	"maps"
	"reflect"
	"slices"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"
)

var (
	sprigCopy, _ = sprig.TxtFuncMap()["deepCopy"].(func(any) any)
	filesType    = reflect.TypeFor[map[string][]byte]()
)

// deepCopy is sprig's function of that name, without its reflection for plain values. A chart of apps
// may copy all its values and files for each app, which otherwise takes most of its time.
func deepCopy(value any) any {
	switch value := value.(type) {
	case string, bool, int, int64, float64:
		return value
	case common.Values:
		return common.Values(copyMap(value))
	case map[string]any:
		return copyMap(value)
	case []any:
		copied := slices.Clone(value)
		for i, item := range copied {
			if item != nil {
				copied[i] = deepCopy(item)
			}
		}
		return copied
	}
	// Helm's .Files has a private type. No template can edit its contents, which sprig copies byte by byte.
	if original := reflect.ValueOf(value); original.IsValid() && original.CanConvert(filesType) {
		files, _ := reflect.TypeAssert[map[string][]byte](original.Convert(filesType))
		return reflect.ValueOf(maps.Clone(files)).Convert(original.Type()).Interface()
	}
	return sprigCopy(value)
}

func copyMap(fields map[string]any) map[string]any {
	copied := maps.Clone(fields)
	for key, value := range copied {
		if value != nil {
			copied[key] = deepCopy(value)
		}
	}
	return copied
}
