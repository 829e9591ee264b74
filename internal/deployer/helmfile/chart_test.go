package helmfile

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/source/fetch"
)

func TestAChartInARegistry(t *testing.T) {
	const url = "oci://example.com:5000/charts"
	const repositories = "repositories: [{name: r, url: 'example.com:5000', oci: true}, {name: plain, url: 'example.com:5000/charts', oci: true, plainHttp: true}]\n"
	byVersion := fetch.Ref{Kind: fetch.HelmRepository, URL: url, Chart: "web", Version: "1.0.0"}
	byDigest := fetch.Ref{Kind: fetch.OCI, URL: url + "/web", Revision: "sha256:aa"}
	withoutTLS := byVersion
	withoutTLS.PlainHTTP = true
	for settings, want := range map[string]fetch.Ref{
		"chart: r/charts/web, version: 1.0.0":                       byVersion,
		"chart: plain/web, version: 1.0.0":                          withoutTLS,
		"chart: '" + url + "/web:1.0.0'":                            byVersion,
		"chart: '" + url + "/web:2.0.0', version: 1.0.0":            byVersion,
		"chart: r/charts/web, version: '1.0.0@sha256:aa'":           byDigest,
		"chart: '" + url + "/web@sha256:aa', version: '@sha256:bb'": byDigest,
	} {
		got := readArchive(repositories + "releases: [{name: a, " + settings + "}]")[0]
		if got.Unknown != "" || got.Source.From != want {
			t.Errorf("%s: got %#v %s, want %#v", settings, got.Source.From, got.Unknown, want)
		}
	}
}

func TestTheVersionOfALockedChart(t *testing.T) {
	const repositories = "repositories: [{name: r, url: 'https://example.com'}, {name: o, url: example.com, oci: true}]\n"
	const dependencies = "dependencies: [{name: db, version: 1.9.0}, {name: web, version: 2.1.0}, {name: web, version: 1.2.0}]"
	const lock = "-- helmfile.lock --\n" + dependencies
	for name, c := range map[string]struct{ settings, rest, version, cause string }{
		"no lock file":           {"chart: r/web, version: ^1", "", "^1", ""},
		"a range":                {"chart: r/web, version: ^1", lock, "1.2.0", ""},
		"no version":             {"chart: r/web", lock, "2.1.0", ""},
		"a folder in a registry": {"chart: o/charts/web", lock, "2.1.0", ""},
		"no listed repository":   {"chart: 'oci://example.com/web', version: ^1", lock, "^1", ""},
		"lockFilePath":           {"chart: r/web", "lockFilePath: locks/a.lock\n-- locks/a.lock --\n" + dependencies, "2.1.0", ""},
		"a version that is new":  {"chart: r/web, version: 1.3.0", lock, "", "helmfile deps"},
		"a broken lock file":     {"chart: r/web", "-- helmfile.lock --\n[", "", "helmfile.lock is not valid"},
	} {
		got := readArchive(repositories + "releases: [{name: a, " + c.settings + "}]\n" + c.rest)[0]
		hasCause := strings.Contains(got.Unknown, c.cause) && (got.Unknown == "") == (c.cause == "")
		if got.Source.From.Version != c.version || !hasCause {
			t.Errorf("%s: got %q and %q, want %q and %q", name, got.Source.From.Version, got.Unknown, c.version, c.cause)
		}
	}
}
