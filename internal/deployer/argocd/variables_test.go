package argocd

import "testing"

func TestTheBuildEnvironment(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	reader := sourceReader{application: parse(t, "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}}")}
	reader.spec.Project = "team"
	reader.spec.Destination.Namespace = "shop"
	vars := reader.variables(location{RepoURL: "https://git.test/fleet", Path: "a", Revision: commit})
	for name, want := range map[string]string{
		"ARGOCD_APP_NAME":                   "web",
		"ARGOCD_APP_NAMESPACE":              "shop",
		"ARGOCD_APP_PROJECT_NAME":           "team",
		"ARGOCD_APP_REVISION":               commit,
		"ARGOCD_APP_REVISION_SHORT":         "0123456",
		"ARGOCD_APP_REVISION_SHORT_8":       "01234567",
		"ARGOCD_APP_SOURCE_REPO_URL":        "https://git.test/fleet",
		"ARGOCD_APP_SOURCE_PATH":            "a",
		"ARGOCD_APP_SOURCE_TARGET_REVISION": commit,
		"HOME":                              "",
	} {
		equal(t, name, vars.expand("$"+name), want)
	}
}
