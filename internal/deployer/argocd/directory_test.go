package argocd

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestDirectorySettings(t *testing.T) {
	got := sourceAt(t, "plain", `directory: {recurse: true, include: a, exclude: b, disableExtensionFilter: true,
		jsonnet: {extVars: [{name: e, value: $ARGOCD_APP_SOURCE_PATH}], tlas: [{name: t, value: '1', code: true}], libs: [/vendor]}}`).Directory
	equal(t, "the globs", []string{got.Include, got.Exclude}, []string{"a", "b"})
	equal(t, "the switches", []bool{got.Recurse, got.AnyExtension}, []bool{true, true})
	equal(t, "Jsonnet", got.Jsonnet, deployer.Jsonnet{
		ExtVars:   []deployer.JsonnetVariable{{Name: "e", Value: "plain"}},
		TLAs:      []deployer.JsonnetVariable{{Name: "t", Value: "1", Code: true}},
		Libraries: []string{"vendor"},
	})
}
