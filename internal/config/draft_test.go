package config

import (
	"reflect"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
)

func drafted(t *testing.T, existing string, gaps ...finding.Gap) string {
	t.Helper()
	draft, err := Draft([]byte(existing), gaps, strings.NewReplacer("CANARY", "(hidden)").Replace)
	if err != nil {
		t.Fatalf("%q: %v", existing, err)
	}
	return string(draft)
}

func parsed(t *testing.T, text string) Config {
	t.Helper()
	config, fault := Parse([]byte(text))
	if fault != nil {
		t.Fatalf("%v in\n%s", fault.Err, text)
	}
	return config
}

func uncommented(draft string) string { return strings.ReplaceAll(draft, "\n# - ", "\n- ") }

func TestANameStaysTextInADraft(t *testing.T) {
	long := strings.Repeat("a long name ", 30)
	for _, name := range []string{"tool", "null", "true", "1.10", "a, b}]", "a\nexclude: ['**']", "a\u2028b\u202e\r", `*a "b" #c \`, "{add}", long} {
		plugin := deployer.Plugin{Name: name, As: "helm"}
		draft := drafted(t, "", finding.Gap{Subject: name, Cause: name, Fix: Suggest(finding.AsHelm, plugin)})
		if got := parsed(t, draft); !reflect.DeepEqual(got, Config{Version: 1}) {
			t.Errorf("%q sets %+v", name, got)
		}
		if got := parsed(t, uncommented(draft)); !reflect.DeepEqual(got, Config{Version: 1, Plugins: []deployer.Plugin{plugin}}) {
			t.Errorf("uncommented, %q sets %+v", name, got)
		}
	}
}

func TestADraftContinuesAnyList(t *testing.T) {
	gap := finding.Gap{Subject: "a", Cause: "b", Fix: Suggest(finding.AcceptUnseen, Rule{Warnings: []string{"plugin"}, Path: Literal("a[1]")})}
	for _, existing := range []string{
		"", "# only a comment\n", "---\nversion: 1\n...\n", "ignore:\n", "ignore: []", "ignore: ~ # none\n", "{ignore: [{kind: A}], exclude: [b]}",
		"ignore:\r\n    - kind: A # why\r\n      name: |\r\n        b\r\n# end\r\n", "mask: &m [{fields: [a]}]\nignore: *m", "ignore: &m [{fields: [a]}]\nmask: *m",
	} {
		draft := drafted(t, existing, gap)
		want := parsed(t, existing)
		want.Version = 1
		got := parsed(t, draft)
		if len(want.Ignore) == 0 {
			want.Ignore = nil
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q became\n%s", existing, draft)
		}
		if got := parsed(t, uncommented(draft)); len(got.Ignore) != len(want.Ignore)+1 || !got.At("a[1]").SilencesWarning("plugin") {
			t.Errorf("the entry has no effect in\n%s", draft)
		}
	}
}

func TestADraftHoldsNoSecret(t *testing.T) {
	fix := Suggest(finding.AsHelm, deployer.Plugin{Name: "CANARY", As: "helm"})
	draft := drafted(t, `aliases: ["https://me:CANARY@example.com/a"]`, finding.Gap{Subject: "CANARY", Cause: "CANARY", Fix: fix})
	if strings.Contains(draft, "CANARY") || parsed(t, draft).Aliases[0] != "https://example.com/a" {
		t.Errorf("got\n%s", draft)
	}
}

func TestAnEntryThatWouldNotLoadIsNoFix(t *testing.T) {
	warning := finding.Plugin.Warn("a", "b")
	if got := warning.With(Suggest(finding.ListRelease, Release{Chart: "../outside"})); got != warning {
		t.Errorf("got %s", got)
	}
}
