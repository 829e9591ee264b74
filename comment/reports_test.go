package comment

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
)

func reportOf(changes ...diff.Change) diff.Report {
	return diff.Report{Targets: []diff.Target{{Name: "app", Mode: "sandbox", Changes: changes}}}
}

func edit(kind, name, field, from, to string) diff.Change {
	return diff.Change{Action: diff.Update, Kind: kind, Namespace: "shop", Name: name, Diff: fmt.Sprintf("@@ %s @@\n-%s\n+%s\n", field, from, to)}
}

func whole(action diff.Action, name string, lines int) diff.Change {
	header, sign := "@@ created @@\n", "+"
	if action == diff.Delete {
		header, sign = "@@ deleted @@\n", "-"
	}
	return diff.Change{Action: action, Kind: "ConfigMap", Namespace: "shop", Name: name, Diff: header + strings.Repeat(sign+"a line of "+name+"\n", lines)}
}

func many(n int, change func(name string) diff.Change) []diff.Change {
	changes := make([]diff.Change, n)
	for i := range changes {
		changes[i] = change(fmt.Sprintf("item-%04d", i))
	}
	return changes
}

func wantAll(t *testing.T, body string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(body, part) {
			t.Errorf("no %q in:\n%.3000s", part, body)
		}
	}
}
