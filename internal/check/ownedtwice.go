package check

import (
	"context"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

func init() { register(ownedTwice) }

// ownedTwice finds objects that two deployers begin to deploy differently.
func ownedTwice(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		if !o.selected() || !isDeployed(o) || !o.edited() {
			continue
		}
		owners := c.providers[o.id]
		i := slices.IndexFunc(owners, func(other *deployedObject) bool {
			return other.id == o.id && isDeployed(other) && *other.target.Deployer != *o.target.Deployer && beginToDiffer(o, other)
		})
		if i >= 0 {
			// Both copies get the same sentence, so that it is shown once.
			names := []string{o.target.Deployer.String(), owners[i].target.Deployer.String()}
			slices.Sort(names)
			findings = append(findings, o.finding(finding.OwnedTwice, plain.And(names), ""))
		}
	}
	return findings, nil
}

// isDeployed reports whether a known deployer keeps an object as its manifest has it.
func isDeployed(o *deployedObject) bool {
	return o.head != nil && o.target.Deployer != nil && !o.opaque && o.pair.Policy.Apply.CreateOnly == ""
}

func beginToDiffer(a, b *deployedObject) bool {
	unknown := func(o *deployedObject) bool { return len(o.pair.Head.Variables) > 0 || !o.hasKnownBase() }
	differed := a.base != nil && b.base != nil && !manifest.Same(a.base, b.base)
	return !unknown(a) && !unknown(b) && !differed && !manifest.Same(a.head, b.head)
}
