package helm

import (
	"reflect"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
)

func TestDeepCopyAgreesWithSprig(t *testing.T) {
	type files map[string][]byte
	inner, names := map[string]any{"size": 1.5}, []string{"a"}
	values := common.Values{
		"list": []any{inner, nil, int64(2), []any{}}, "names": names, "null": nil, "on": true, "files": files{"a": {1}},
		"empty": map[string]any{}, "unset": map[string]any(nil), "none": []any(nil), "file": &common.File{Name: "a"},
	}
	got, want := deepCopy(values), sprigCopy(values)
	inner["size"], names[0], values["on"] = 2, "b", false
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
