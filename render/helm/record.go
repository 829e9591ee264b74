package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/finding"
)

// Before it applies anything, Helm stores the release in one Secret: the chart without its subcharts' files,
// the values and the rendered text, as JSON, compressed and in base64.

// recordMargin covers what the size of a record cannot know here: times, random text and the order of objects.
const recordMargin = corev1.MaxSecretSize * 3 / 100

// oversize returns the size of the release's record if that is over the limit, and otherwise 0.
func oversize(r *release, rendered rendering, values map[string]any) int {
	if !r.Chart.Installed || r.Chart.Guessed {
		return 0
	}
	record := &helmrelease.Release{
		Name: r.Chart.Release, Namespace: r.Chart.Namespace, Version: max(r.Chart.Revision, 1),
		Chart: rendered.chart, Config: values, Manifest: writtenManifest(rendered.texts),
		Info: &helmrelease.Info{Notes: rendered.texts[path.Join(rendered.chart.Name(), "templates", "NOTES.txt")]},
	}
	// The best compression is slow, and nearly every release fits with less.
	const fits = corev1.MaxSecretSize - recordMargin
	encoded := encodeRecord(record)
	if base64.StdEncoding.EncodedLen(len(encoded)) < fits || recordSize(encoded, gzip.BestSpeed) < fits {
		return 0
	}
	if r.Chart.Kustomized {
		record.Manifest = kustomizedManifest(rendered.objects)
	}
	if size := recordSize(encodeRecord(record), gzip.BestCompression); size > corev1.MaxSecretSize {
		return size
	}
	return 0
}

func encodeRecord(record *helmrelease.Release) []byte {
	// Values were read from YAML.
	encoded, _ := json.Marshal(record)
	return encoded
}

// recordSize is the length of what Helm's storage driver writes, if the level is its own, the best.
func recordSize(encoded []byte, level int) int {
	// The level is valid, and a buffer takes any write.
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, level)
	_, _ = writer.Write(encoded)
	_ = writer.Close()
	return base64.StdEncoding.EncodedLen(compressed.Len())
}

const manifestEntry = "---\n# Source: %s\n%s\n"

// writtenManifest includes the hooks, which the record holds beside its manifest.
func writtenManifest(texts map[string]string) string {
	var all []byte
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if text := strings.TrimSpace(texts[name]); text != "" && !strings.HasSuffix(name, "NOTES.txt") {
			all = fmt.Appendf(all, manifestEntry, name, text)
		}
	}
	return string(all)
}

// kustomizedManifest has no comments, and nothing that a post-renderer removes.
func kustomizedManifest(objects []chartObject) string {
	var all []byte
	for _, o := range objects {
		// It was read from YAML.
		text, _ := yaml.Marshal(o.Object.Object)
		all = fmt.Appendf(all, manifestEntry, o.template, bytes.TrimSpace(text))
	}
	return string(all)
}

// TooLarge returns the note for a release that Helm can no longer store. The base is nil for a new one.
// A base that is too large as well shows that the release is stored elsewhere, as by the SQL driver.
func TooLarge(base, head *Info) (finding.Note, bool) {
	const sure = corev1.MaxSecretSize + recordMargin
	before := 0
	if base != nil {
		before = base.Oversize
	}
	size := fmt.Sprintf("%.2f MiB", float64(head.Oversize)/(1<<20))
	switch {
	case head.Oversize == 0 || before > sure:
		return finding.Note{}, false
	case head.Oversize > sure && !head.LacksValues:
		return finding.ReleaseTooLarge.Note(size, ""), true
	}
	return finding.ReleaseMayBeTooLarge.Note(size, ""), before == 0
}
