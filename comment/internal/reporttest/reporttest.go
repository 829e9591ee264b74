// Package reporttest makes reports for the tests of comments.
package reporttest

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
)

// Of returns a report with one target.
func Of(changes ...diff.Change) diff.Report {
	return diff.Report{Targets: []diff.Target{{Name: "app", Mode: "sandbox", Changes: changes}}}
}

// Edit returns an update of one field.
func Edit(kind, name, field, from, to string) diff.Change {
	return diff.Change{Action: diff.Update, Kind: kind, Namespace: "shop", Name: name, Diff: fmt.Sprintf("@@ %s @@\n-%s\n+%s\n", field, from, to)}
}

// Whole returns a ConfigMap that is created or deleted.
func Whole(action diff.Action, name string, lines int) diff.Change {
	header, sign := "@@ created @@\n", "+"
	if action == diff.Delete {
		header, sign = "@@ deleted @@\n", "-"
	}
	return diff.Change{Action: action, Kind: "ConfigMap", Namespace: "shop", Name: name, Diff: header + strings.Repeat(sign+"a line of "+name+"\n", lines)}
}

// Many returns n changes with numbered names.
func Many(n int, change func(name string) diff.Change) []diff.Change {
	changes := make([]diff.Change, n)
	for i := range changes {
		changes[i] = change(fmt.Sprintf("item-%04d", i))
	}
	return changes
}

// WantAll fails a test for each part that a body lacks.
func WantAll(t *testing.T, body string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(body, part) {
			t.Errorf("no %q in:\n%.3000s", part, body)
		}
	}
}

// Read returns a report that was saved as JSON.
func Read(t *testing.T, name string) diff.Report {
	t.Helper()
	var report diff.Report
	data, err := os.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err != nil {
		t.Fatal(err)
	}
	return report
}
