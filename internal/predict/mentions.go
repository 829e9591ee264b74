package predict

import (
	"slices"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// Mentions returns the names by which to find the other targets of a cluster that may disprove a rejection: those
// that bind an impersonated ServiceAccount, and those that already use a kind whose CRD seems to come too late.
func Mentions(cluster *plan.Cluster) []string {
	var names []string
	for _, target := range cluster.Targets {
		if target.Unselected {
			continue
		}
		if at := slices.IndexFunc(target.Pairs, needsRights); at >= 0 {
			names = append(names, target.Pairs[at].Policy.Apply.ServiceAccount.Name, allServiceAccounts)
		}
		if !slices.ContainsFunc(target.Pairs, isNewCustomResource) {
			continue
		}
		j := newJob(target, []*plan.Cluster{cluster})
		for _, o := range j.objects {
			if isNewCustomResource(o.Pair) && j.whyCRDIsLate(o) != "" {
				names = append(names, o.ID.Kind)
			}
		}
	}
	return distinct(names)
}

func isNewCustomResource(pair *plan.Pair) bool {
	isNew := pair.Head != nil && (pair.Base == nil || pair.Base.GetAPIVersion() != pair.Head.GetAPIVersion())
	return isNew && !manifest.BuiltIn(pair.ID.Group)
}
