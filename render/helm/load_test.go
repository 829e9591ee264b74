package helm

import (
	"testing"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/worker"
)

func TestAWorkerReadsAnArchiveOnce(t *testing.T) {
	// Jobs that come one by one all get the same worker.
	workers := worker.NewPool()
	defer workers.Close()
	chart := func(text string) string {
		return header + configMap("text: "+text+" {{ .Values.sub.seen }}", `edit: "{{ $_ := set .Values.sub "seen" "edited" }}"`) +
			"-- web/charts/sub/Chart.yaml --\n{apiVersion: v2, name: sub, version: 1.0.0}\n-- web/charts/sub/values.yaml --\nseen: default\n"
	}
	for _, c := range []struct{ digest, files, want string }{
		{"a", chart("first"), "first default"},
		{"b", chart("second"), "second default"},
		{"a", "", "first default"},
		{"", chart("third"), "third default"},
		{"", chart("fourth"), "fourth default"},
	} {
		result, err := Render(t.Context(), workers, access(c.files), &SharedCRDs{}, Job{Path: "web", Packaged: true, Archive: c.digest})
		if err != nil || result.Err != nil {
			t.Fatal(err, result.Err)
		}
		if got := manifest.String(result.Manifests[0].Object.Object, "data", "text"); got != c.want {
			t.Errorf("the archive %q gives %q, want %q", c.digest, got, c.want)
		}
	}
}
