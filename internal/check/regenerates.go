package check

import (
	"context"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(regenerates) }

// regenerates finds the Secrets in which the sync replaces a password with a new random one.
func regenerates(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		if o.head == nil || len(o.pair.Head.RandomPasswords) == 0 || !o.selected() || !isAppliedAgain(o) {
			continue
		}
		before, after := data(o.base), data(o.head)
		keys := slices.DeleteFunc(slices.Clone(o.pair.Head.RandomPasswords), func(key string) bool {
			return before[key] == "" || after[key] == "" || !isWrittenAgain(o, key)
		})
		if len(keys) > 0 {
			findings = append(findings, o.finding(finding.Regenerates, plain.And(keys), ""))
		}
	}
	return findings, nil
}

// isAppliedAgain reports whether an object exists, and a sync would write its manifest over it.
func isAppliedAgain(o *deployedObject) bool {
	policy := o.pair.Policy.Apply
	exists := o.base != nil && !policy.Transient && (policy.Hook || o.action != diff.Create)
	isLeftAlone := policy.Skipped() || policy.CreateOnly != "" || o.pair.Upgraded && policy.NotOnUpgrade != ""
	return exists && !isLeftAlone && o.action != diff.Rejected && o.pair.Head.Assumed == ""
}

// isWrittenAgain reports whether the change starts a sync that does not keep the stored value of a Secret's key.
func isWrittenAgain(o *deployedObject, key string) bool {
	policy := o.pair.Policy
	// An app that is new to the Secret syncs it for the first time.
	syncsAnyway := !o.pair.Upgraded || slices.ContainsFunc(o.target.Pairs, startsSync)
	switch {
	case policy.Apply.Hook && policy.Apply.StartsNoSync != "":
		return syncsAnyway
	case policy.Apply.Hook || !ignoresKey(policy.Compare.IgnoreDifferences, key):
		return syncsAnyway || o.target.NewRelease
	case policy.Compare.RespectIgnoreDifferences:
		return false
	case policy.Apply.OutOfSyncOnly:
		return o.edited()
	}
	return syncsAnyway
}

func startsSync(pair *plan.Pair) bool {
	return pair.Edited() && !pair.Policy.Apply.Skipped() && pair.Policy.Apply.StartsNoSync == ""
}

func ignoresKey(ignored []string, key string) bool {
	// The deployer has checked its paths.
	paths, _ := field.ParseAll(ignored...)
	entry := map[string]any{key: ""}
	secret := map[string]any{"data": entry, "stringData": entry}
	return slices.ContainsFunc(paths, func(path field.Path) bool { return len(path.Find(secret)) > 0 })
}
