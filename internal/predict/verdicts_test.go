package predict_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
)

// TestVerdicts runs each file of testdata in every mode that it has an expectation for.
// testdata/README.md describes the format.
func TestVerdicts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for i, file := range files {
		const sampleOneIn = 8
		if testing.Short() && i%sampleOneIn != 0 {
			continue
		}
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			runCase(t, txtar.Parse(content))
		})
	}
}

func runCase(t *testing.T, archive *txtar.Archive) {
	parts, wants := map[string]string{}, map[string]string{}
	var order []string
	for _, file := range archive.Files {
		parts[file.Name], order = string(file.Data), append(order, file.Name)
		if modes, found := strings.CutPrefix(file.Name, "want "); found {
			for name := range strings.FieldsSeq(modes) {
				wants[name] = strings.TrimSpace(string(file.Data))
			}
		}
	}
	base, head := sides(parts["manifests"])
	var sync deployer.Sync
	strategy := clustertest.ServerSide
	if deployer := parts["deployer"]; deployer != "" {
		sync = syncOf(t, deployer)
		strategy = sync.Policy(clustertest.Objects(t, deployer)[0]).Apply.Strategy
	}
	_, live := wants[diff.ModeLive]
	if _, mirror := wants[diff.ModeMirror]; live || mirror {
		deploy(t, strategy, "")
		if !slices.ContainsFunc(order, func(name string) bool { return strings.HasPrefix(name, "base by ") }) {
			applyMore(t, strategy, base)
		}
		for _, name := range order {
			switch words := strings.Fields(name); {
			case len(words) == 4 && words[0] == "base":
				applyMore(t, apply.Strategy{Method: words[3], Manager: words[2]}, base)
			case len(words) == 4 && words[0] == "then":
				applyMore(t, apply.Strategy{Method: words[3], Manager: words[2]}, parts[name])
			}
		}
	}
	for _, name := range config.Modes {
		if want, found := wants[name]; found {
			target := pairUp(name, clustertest.Objects(t, base), clustertest.Objects(t, head), sync)
			result := runTarget(t.Context(), newServers(t, watched(t, name)), target)
			shown := text(result)
			if got := verdicts(result.Changes); got != want || result.Err != nil {
				t.Errorf("%s mode gives:\n%s\nwant:\n%s\n%s", name, got, want, shown)
			}
			for line := range strings.Lines(parts["shows"]) {
				if !strings.Contains(shown, strings.TrimSuffix(line, "\n")) {
					t.Errorf("%s mode does not show %q in:\n%s", name, line, shown)
				}
			}
			for line := range strings.Lines(parts["never"] + "CANARY\nQ0FOQVJZ\nmanagedFields\nresourceVersion\ncontroller-uid\nlast-applied") {
				if strings.Contains(shown, strings.TrimSpace(line)) {
					t.Errorf("%s mode shows %q in:\n%s", name, line, shown)
				}
			}
		}
	}
}

// sides splits manifests whose lines start with "<" for the base only, and with ">" for the head only.
func sides(manifests string) (base, head string) {
	for line := range strings.Lines(manifests) {
		if rest, found := strings.CutPrefix(line, "<"); found {
			base += rest
		} else if rest, found := strings.CutPrefix(line, ">"); found {
			head += rest
		} else {
			base, head = base+line, head+line
		}
	}
	return base, head
}
