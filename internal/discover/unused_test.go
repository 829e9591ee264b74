package discover_test

import "testing"

func TestAFileThatIsReadAndNotRenderedIsNoProof(t *testing.T) {
	withValues := func(name, files string) string {
		return application(name, "path: charts/web, helm: {valueFiles: ["+files+"]}")
	}
	checkEdits(t, "-- cluster/apps.yaml --\n"+application("root", "path: cluster")+
		withValues("locked", "/cluster/locked.yaml, 'secrets:///keys/locked.enc'")+
		withValues("open", "/cluster/open-values.yaml, '/stages/*.yaml'")+`
-- cluster/locked.yaml --
-- cluster/open-values.yaml --
-- keys/locked.enc --
-- stages/a.yaml --
`+webChart, map[string]edit{
		"values beside a plugin's file":   {"-- cluster/locked.yaml --\nsize: 2", []string{"charts/web…were not checked: a Helm plugin"}},
		"the plugin's file":               {"-- keys/locked.enc --\nsize: 2", []string{"charts/web…were not checked: a Helm plugin"}},
		"values that a chart uses":        {"-- cluster/open-values.yaml --\nsize: 2", []string{"charts/web…edits ConfigMap open/open"}},
		"values that only a folder holds": {"-- cluster/spare-values.yaml --\nsize: 2", []string{"These changed files go into Helm…spare-values.yaml"}},
		"a new file that a glob matches":  {"-- stages/b.yaml --\nsize: 2", []string{"charts/web…edits ConfigMap open/open"}},
		"values that a glob misses":       {"-- stages/old/values.yaml --\nsize: 2", []string{"These changed files go into Helm…old/values.yaml"}},
	})
}
