package helm

import (
	"compress/gzip"
	"context"
	"fmt"
	"strings"
	"testing"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/org/diffbot/internal/deployer"
)

// A secretCatcher keeps the Secret that Helm's driver creates.
type secretCatcher struct {
	typedcorev1.SecretInterface
	created *corev1.Secret
}

func (c *secretCatcher) Create(_ context.Context, secret *corev1.Secret, _ metav1.CreateOptions) (*corev1.Secret, error) {
	c.created = secret
	return secret, nil
}

func TestRecordSizeIsThatOfHelmsDriver(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "key%d: <%x>\n", i, i*i)
	}
	record := &helmrelease.Release{Name: "web", Info: &helmrelease.Info{}, Manifest: text.String()}
	var catcher secretCatcher
	if err := driver.NewSecrets(&catcher).Create("web", record); err != nil {
		t.Fatal(err)
	}
	equal(t, recordSize(encodeRecord(record), gzip.BestCompression), fmt.Sprint(len(catcher.created.Data["release"])))
}

func TestWhatCountsTowardsTheRecord(t *testing.T) {
	var noise strings.Builder
	for i := range 30_000 {
		fmt.Fprintln(&noise, "#", new(constants).digest(fmt.Sprint(i)))
	}
	const (
		subchart = "-- web/charts/sub/Chart.yaml --\n{apiVersion: v2, name: sub, version: 1.0.0}\n"
		comments = `{{ range until 30000 }}# {{ print . | sha256sum }}{{ "\n" }}{{ end }}`
	)
	small := header + configMap("a: b")
	installed := deployer.Chart{Installed: true}
	for name, c := range map[string]struct {
		archive string
		chart   deployer.Chart
		want    bool
	}{
		"a file":                 {small + "-- web/README.md --\n" + noise.String(), installed, true},
		"a subchart's file":      {small + subchart + "-- web/charts/sub/README.md --\n" + noise.String(), installed, false},
		"only printed":           {small + "-- web/README.md --\n" + noise.String(), deployer.Chart{}, false},
		"comments":               {small + comments, installed, true},
		"comments, through Flux": {small + comments, deployer.Chart{Installed: true, Kustomized: true}, false},
	} {
		t.Run(name, func(t *testing.T) {
			result := render(t, c.archive, c.chart)
			if result.Err != nil || (result.Info.Oversize > 0) != c.want {
				t.Errorf("got %d, %v", result.Info.Oversize, result.Err)
			}
		})
	}
}

func TestTooLargeIsSureOnlyWithProof(t *testing.T) {
	near, far := &Info{Oversize: corev1.MaxSecretSize + 1}, &Info{Oversize: 2 * corev1.MaxSecretSize}
	for name, c := range map[string]struct {
		base, head *Info
		want       string
	}{
		"fits":           {far, &Info{}, "no note"},
		"new":            {nil, far, ""},
		"grown":          {near, far, ""},
		"near the limit": {&Info{}, near, "unsure"},
		"lacks values":   {&Info{}, &Info{Oversize: far.Oversize, LacksValues: true}, "unsure"},
		"as near before": {near, near, "no note"},
		"as far before":  {far, far, "no note"},
	} {
		t.Run(name, func(t *testing.T) {
			note, found := TooLarge(c.base, c.head)
			if !found {
				note.Variant = "no note"
			}
			equal(t, note.Variant, c.want)
		})
	}
}
