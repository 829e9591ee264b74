package argocd

import (
	"os"
	"regexp"
	"strings"
)

// variables are the build environment of a source.
type variables struct {
	values map[string]string
	// usedUnknownCommit is set once a text has asked for the commit that the change will become.
	usedUnknownCommit bool
}

var (
	commitHash    = regexp.MustCompile(`^[0-9a-f]{40}$`)
	unknownCommit = strings.Repeat("0", 40)
)

func (r sourceReader) variables(at location) *variables {
	revision := unknownCommit
	if at.Chart != "" || commitHash.MatchString(at.Revision) {
		revision = at.Revision
	}
	return &variables{values: map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   r.settings.instanceName(r.application),
		"ARGOCD_APP_NAMESPACE":              r.spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           r.spec.Project,
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(7, len(revision))],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(8, len(revision))],
		"ARGOCD_APP_SOURCE_REPO_URL":        at.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            at.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": at.Revision,
	}}
}

// expand fills in $NAME and ${NAME}. As in Argo CD, any other name gives nothing.
func (v *variables) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if strings.HasPrefix(name, "ARGOCD_APP_REVISION") && v.values["ARGOCD_APP_REVISION"] == unknownCommit {
			v.usedUnknownCommit = true
		}
		return v.values[name]
	})
}

func (v *variables) expandValues(pairs map[string]string) map[string]string {
	expanded := make(map[string]string, len(pairs))
	for key, value := range pairs {
		expanded[key] = v.expand(value)
	}
	return expanded
}
