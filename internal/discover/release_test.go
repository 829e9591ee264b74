package discover_test

import (
	"log/slog"
	"regexp"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
)

func TestAnEditedReleaseIsRenderedOnceForEachSide(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	const root = "-- cluster/sync.yaml --\n"
	cluster := func(size string) string {
		return root + gitSource + kustomization("flux-system", "path: cluster") + release("web", "values: {size: "+size+"}")
	}
	for template, want := range map[string]int{
		"": 2,
		"{{ if and .Release.IsInstall .Values.off }}# first{{ end }}": 2,
		"{{ if .Release.IsInstall }}# first{{ end }}":                 4,
	} {
		var log strings.Builder
		slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
		base := filetest.FS(cluster("1") + webChart + "-- charts/web/templates/b.yaml --\n" + template)
		changes := told(t, repository(base, edited(base, cluster("2"))))
		renders := regexp.MustCompile(`msg=built .*HelmRelease flux-system/web`).FindAllString(log.String(), -1)
		if len(renders) != want || !strings.Contains(changes, "edits ConfigMap") {
			t.Errorf("with the template %q, %d renders, want %d:\n%s", template, len(renders), want, changes)
		}
	}
}
