package html

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/comment/internal/reporttest"
	"github.com/org/diffbot/diff"
)

func draw(t testing.TB, report diff.Report) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// largeReport has 5,000 objects in 250 apps on 5 clusters.
func largeReport() diff.Report {
	var report diff.Report
	for i := range 250 {
		target := diff.Target{Name: fmt.Sprint("app-", i), Cluster: fmt.Sprint("cluster-", i%5)}
		for j := range 20 {
			name := fmt.Sprintf("object-%d-%d.", i, j)
			target.Changes = append(target.Changes, diff.Change{
				Action: diff.Update, Kind: "ConfigMap", Namespace: "shop", Name: name,
				Diff: "@@ data.a @@\n-a: 1\n+a: 2\n@@ data.b @@\n" + strings.Repeat("+- "+name+"\n", 30),
			})
		}
		report.Targets = append(report.Targets, target)
	}
	return report
}

func BenchmarkWrite(b *testing.B) {
	report := largeReport()
	for b.Loop() {
		if err := Write(io.Discard, report); err != nil {
			b.Fatal(err)
		}
	}
}

func TestASavedReportShowsEveryObject(t *testing.T) {
	report := reporttest.Read(t, "../testdata/report.json")
	got := draw(t, report)
	objects := 0
	for _, target := range report.Targets {
		objects += len(target.Changes)
	}
	if rows := strings.Count(got, `<details class="row"`); rows != objects {
		t.Errorf("%d rows for %d objects", rows, objects)
	}
	for _, want := range []string{`id="answer" data-outcome="fails"`, "apps/new/job.yaml", "spec.replicas (drift)", "was settings-b4t6m"} {
		if !strings.Contains(got, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if got != draw(t, report) {
		t.Error("the same report gave another page")
	}
}

func TestAFailedRunShowsItsError(t *testing.T) {
	got := draw(t, diff.Report{Error: "no merge base"})
	if !strings.Contains(got, "no merge base") || !strings.Contains(got, `id="answer" data-outcome="unchecked"`) {
		t.Errorf("got:\n%s", got)
	}
}

func TestAnchorsAreDistinct(t *testing.T) {
	ids := anchors{}
	got := []string{ids.add("", "search"), ids.add("a", "system:x"), ids.add("a", "system x"), ids.add("a", "system-x~2")}
	if want := []string{"/search", "/a/system-x", "/a/system-x~2", "/a/system-x-2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheRefusedFieldComesFirstAndVersionsLast(t *testing.T) {
	var got []string
	for _, h := range hunks(diff.Change{
		Diff:    "@@ image @@\n-a\n+b\n@@ spec.replicas @@\n+@@ 2 @@\n@@ spec.selector.app @@\n-web\n",
		Reasons: []string{"spec.selector: field is immutable"}, RoutineFields: []string{"image"},
	}) {
		got = append(got, fmt.Sprint(h.Field, " ", len(h.Blocks)))
	}
	if want := []string{"spec.selector.app 1", "spec.replicas 1", "image 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHunksAreReadAsInTheComment(t *testing.T) {
	got := hunks(diff.Change{
		Diff:    "@@ spec.ports (order) @@\n-a\n+b\n@@ spec.containers[name=web].name @@\n-a\n+B\n",
		Reasons: []string{"spec.containers[0].name: Invalid value"}, DriftFields: []string{"spec.ports"},
	})
	if len(got) != 2 || got[0].Field != "spec.containers[name=web].name" || got[0].Drift || !got[1].Drift {
		t.Errorf("got %+v", got)
	}
}

func TestChangedWordsAreMarked(t *testing.T) {
	for _, c := range []struct{ removed, added, from, to string }{
		{"-image: a/web:1.4.0", "+image: a/web:1.5.0", "1.4.0", "1.5.0"},
		{`-a: "é" b`, `+a: "è" b`, "é", "è"},
		{"-a: b c", "+a: b b c", "c", "b c"},
		{"-  one", "+  two", "", ""},
		{"-", "+", "", ""},
	} {
		from, to := markChange(c.removed, c.added)
		if from.Changed != c.from || to.Changed != c.to {
			t.Errorf("%q to %q: marked %q and %q", c.removed, c.added, from.Changed, to.Changed)
		}
		if from.Start+from.Changed+from.End != c.removed || to.Start+to.Changed+to.End != c.added {
			t.Errorf("%q to %q: became %q and %q", c.removed, c.added, from, to)
		}
	}
}
