package pipeline

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/plain"
)

// remarkOnDeployer says what the deployer makes of a unit's changes, where no verdict shows it.
func (u *unit) remarkOnDeployer(objects []*manifest.Object) {
	sync := u.job.Head.Sync
	u.Remarks = append(u.Remarks, sync.Remarks...)
	if sync.Suspended {
		u.Remarks = append(u.Remarks, "Its Flux Kustomization is suspended, so nothing happens until that is resumed.")
	}
	charts := kindsAndNames(objects, deployer.RendersChart)
	// A new chart version has a remark of its own, next to the versions.
	if u.changed(func(c diff.Change) bool { return charts[c.Kind+" "+c.Name] && len(c.Charts) == 0 }) != "" {
		u.Remarks = append(u.Remarks, "Helm releases are shown as the objects that they are. Their charts were not rendered.")
	}
	if names := u.changed(func(c diff.Change) bool { return !charts[c.Kind+" "+c.Name] && selectsSource(c) }); names != "" {
		u.Remarks = append(u.Remarks, fmt.Sprintf("What is deployed through %s may change too. That was not followed.", names))
	}
	if names := u.changed(func(c diff.Change) bool { return c.Ignored > 0 }); names != "" && sync.AppliesIgnored {
		u.Remarks = append(u.Remarks, fmt.Sprintf("Without RespectIgnoreDifferences=true, the sync also applies the ignored fields of %s.", names))
	}
	if sync.Tool == deployer.Flux {
		u.warnOfMissingNamespaces()
	}
}

func (u *unit) warnOfMissingNamespaces() {
	homeless := kindsAndNames(u.job.Head.Objects, func(o *manifest.Object) bool {
		return o.GetNamespace() == "" && manifest.BuiltIn(manifest.KindOf(o).Group)
	})
	names := u.changed(func(c diff.Change) bool {
		return c.Action != diff.Delete && c.Namespace != "" && homeless[c.Kind+" "+c.Name]
	})
	if names != "" {
		u.Warnings = append(u.Warnings, fmt.Sprintf("Flux refuses an object that has no namespace. These were judged in the default one: %s.", names))
	}
}

func kindsAndNames(objects []*manifest.Object, pick func(*manifest.Object) bool) map[string]bool {
	picked := map[string]bool{}
	for _, o := range objects {
		if pick(o) {
			picked[o.GetKind()+" "+o.GetName()] = true
		}
	}
	return picked
}

// changed lists the changing objects that pick selects, or returns "".
func (u *unit) changed(pick func(diff.Change) bool) string {
	var names []string
	for _, change := range u.Changes {
		if change.Action != diff.Unchanged && pick(change) {
			names = append(names, idOf(change).String())
		}
	}
	return plain.List(names)
}

var sourceField = regexp.MustCompile(`^spec\.(ref|url|ignore|include|sparseCheckout)\b|\.(targetRevision|repoURL)$`)

// selectsSource reports whether a change picks other files to deploy, in a way that finding the roots does not follow.
func selectsSource(change diff.Change) bool {
	kind := idOf(change).GroupKind.String()
	return kind == "ApplicationSet.argoproj.io" ||
		(kind == "Application.argoproj.io" || kind == "GitRepository."+deployer.SourceGroup) && slices.ContainsFunc(change.Fields, sourceField.MatchString)
}
