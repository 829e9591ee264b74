package summary

import (
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// footer says how each mode in the report was checked, and which commits were compared.
func footer(report diff.Report, all []labeled) []Text {
	var parts []Text
	modes := groupBy(all, func(t labeled) string { return t.Mode })
	for _, targets := range modes {
		if targets[0].Mode == "" {
			continue
		}
		mode := say("%s mode", identifier(targets[0].Mode))
		if len(modes) > 1 {
			mode = say("%s for %s", mode, someTargets(distinct(targets, labelOf)))
		}
		parts = append(parts, say("%s%s%s", mode, howChecked(targets), exceptions(targets)))
	}
	switch {
	case report.Base != "" && report.Head != "":
		parts = append(parts, say("%s…%s", shortCommit(report.Base), shortCommit(report.Head)))
	case report.Base != "":
		parts = append(parts, say("%s…working tree", shortCommit(report.Base)))
	}
	return parts
}

func wasAsked(t labeled) bool { return t.KubeVersion != "" }

func howChecked(targets []labeled) Text {
	versions := distinct(targets, func(t labeled) string { return t.KubeVersion })
	versions = slices.DeleteFunc(versions, func(v string) bool { return v == "" })
	slices.Sort(versions)
	version := prose(strings.Join(versions, " or "))
	switch mode := targets[0].Mode; {
	case len(versions) == 0 && mode == diff.ModeSandbox:
		return say(": no API server was asked, and your cluster was not read")
	case len(versions) == 0:
		return say(": no API server was asked")
	case mode == diff.ModeSandbox:
		return say(": checked by a Kubernetes %s API server against the base, not your cluster", version)
	case mode == diff.ModeMirror:
		return say(": checked by a Kubernetes %s API server against a copy of your cluster's objects; "+
			"the cluster's webhooks were not asked", version)
	case mode == diff.ModeLive:
		return say(": checked by dry runs on your Kubernetes %s cluster", version)
	}
	return nil
}

// exceptions names the targets that no server saw, if one saw others. It leaves out those that
// render as before in the sandbox, where a server has nothing to add.
func exceptions(targets []labeled) Text {
	unasked := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool {
		return wasAsked(t) || t.Mode == diff.ModeSandbox && t.Error == "" && len(t.Changes) == 0
	})
	if len(unasked) == 0 || !slices.ContainsFunc(targets, wasAsked) {
		return nil
	}
	return say("; no server was asked about %s", someTargets(distinct(unasked, labelOf)))
}

func shortCommit(commit string) Text { return identifier(commit[:min(7, len(commit))]) }
