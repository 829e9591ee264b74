package oracle_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/acceptance"
	"github.com/org/diffbot/internal/filetest"
)

var (
	seed      = flag.Uint64("seed", 1, "the seed of the generated edits")
	editCount = flag.Int("edits", 25, "how many edits to generate")
)

// unplayable are the cases that depend on what their files do not show, or on what diffbot or the oracle leaves out.
var unplayable = map[string]string{
	"helm/chart-that-cannot-be-downloaded-is-a-warning":                "the chart is not served",
	"helm/value-only-in-the-cluster-causes-no-rejection":               "only the cluster has the values",
	"helm/random-time-and-certificate-functions-cause-no-change":       "random values are not shown as changes",
	"syncs/chart-that-cannot-be-fetched-is-not-called-removed":         "the chart is not served",
	"syncs/chart-whose-old-version-is-gone-is-not-called-added":        "the chart is not served",
	"syncs/chart-limit-on-a-given-kubernetes-version-is-a-build-error": "it needs an older server",
	"syncs/chart-limit-on-an-assumed-kubernetes-version-is-a-warning":  "it needs an older server",
	"syncs/api-that-the-repository-already-uses-is-a-capability":       "only the cluster has the CRD",
	"syncs/chart-source-outside-the-clusters-folder-is-found":          "only the cluster has the CRD",
	"syncs/claim-that-is-an-upgrade-hook-is-recreated":                 "only an earlier upgrade would have made the claim",
	"syncs/flux-of-unknown-version-warns-of-an-unknown-field":          "only the cluster knows Flux's version",
	"syncs/flux-release-of-a-tenant-may-not-add-a-cluster-role":        "the oracle does not act as a ServiceAccount",
	"syncs/forced-client-side-upgrade-cannot-replace-a-bound-claim":    "no controller binds the claim",
	"syncs/job-named-after-the-revision-is-one-rename":                 "only the cluster knows the revision",
	"syncs/job-named-after-the-revision-needs-no-force":                "only the cluster knows the revision",
	"syncs/job-named-after-the-time-is-replaced":                       "only the cluster knows the day of the last upgrade",
	"syncs/job-of-the-install-alone-is-no-part-of-an-upgrade":          "an earlier upgrade would have deleted the Job",
	"syncs/job-that-drift-correction-puts-back-needs-force":            "the oracle does not correct drift",
	"syncs/job-with-a-random-name-is-replaced":                         "a placeholder stands for the random name",
	"syncs/job-named-after-the-year-needs-force":                       "a placeholder stands for the year",
	"syncs/unedited-claim-with-a-random-name-loses-its-data":           "a placeholder stands for the random name",
	"syncs/object-that-helm-may-not-read-starts-no-uninstall":          "the oracle does not act as a ServiceAccount",
	"syncs/object-that-helm-may-only-read-starts-the-uninstall":        "the oracle does not act as a ServiceAccount",
	"syncs/release-that-may-be-client-side-warns-of-an-unknown-field":  "only the cluster knows how it was installed",
	"syncs/renamed-kustomization-may-lose-a-claim-three-levels-down":   "two owners race, and the oracle plays the safe order",
	"syncs/renamed-kustomization-may-lose-the-claim-of-its-release":    "two owners race, and the oracle plays the safe order",
}

var (
	hasHelmRelease = regexp.MustCompile(`(?m)^kind: HelmRelease$`)
	isEncrypted    = regexp.MustCompile(`(?m)^sops:`)
)

func TestGeneratedEdits(t *testing.T) {
	if testing.Short() {
		t.Skip("it really installs each release")
	}
	edits := make([]edit, *editCount)
	for i := range edits {
		edits[i] = generateEdit(rand.New(rand.NewPCG(*seed, uint64(i))), fmt.Sprintf("edit%03d", i))
	}
	runner := acceptance.NewRunner(t)
	happened, report := play(t, startServer(t), runner, acceptance.Case{Name: "generated", Archive: caseOf(edits)})
	for _, e := range edits {
		if found := disagreements(happened, report, func(name string) bool { return strings.Contains(name, e.name) }); len(found) > 0 {
			t.Errorf("%s of seed %d: %s\n%s", e.name, *seed, e, strings.Join(found, "\n"))
		}
	}
}

func TestCases(t *testing.T) {
	if testing.Short() {
		t.Skip("it really installs each release")
	}
	cases := slices.DeleteFunc(acceptance.Load(t, "../../testdata/cases"), func(c acceptance.Case) bool {
		folder, _, _ := strings.Cut(c.Name, "/")
		isRelease := (folder == "helm" || folder == "syncs") && hasHelmRelease.MatchString(c.Archive)
		want := c.Want(t)
		return !isRelease || !want.Repository || !slices.Contains(want.Modes, diff.ModeSandbox)
	})
	runner := acceptance.NewRunner(t)
	server := startServer(t)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if reason := unplayable[c.Name]; reason != "" {
				t.Skip(reason)
			}
			if isEncrypted.MatchString(c.Archive) {
				t.Skip("only the cluster has the key")
			}
			happened, report := play(t, server, runner, c)
			for _, disagreement := range disagreements(happened, report, func(string) bool { return true }) {
				t.Error(disagreement)
			}
		})
	}
}

// play really deploys a case's base and then its head, and asks diffbot about the same change.
func play(t *testing.T, server *server, runner acceptance.Runner, c acceptance.Case) (history, diff.Report) {
	t.Helper()
	defer server.reset(t)
	checkout := c.Unpack(t)
	flux := newFlux(server, filepath.Join(checkout.Root, "served"))
	for owner, failure := range flux.sync(t, clone(t, checkout, "HEAD~1")) {
		t.Fatalf("the base does not deploy: %s: %v", owner, failure.err)
	}
	happened := history{before: server.snapshot(t)}
	server.expireJobs(t, happened.before)
	happened.failures = flux.sync(t, clone(t, checkout, "HEAD"))
	happened.after = server.snapshot(t)
	if len(happened.after) == 0 {
		t.Fatalf("nothing was deployed: the case has none of the folders %s", entries)
	}
	report := runner.Diff(t, checkout, "--mode", diff.ModeSandbox).Report
	if report.Error != "" {
		t.Fatal(report.Error)
	}
	return happened, report
}

// clone returns a folder of its own with the files of a commit, as Flux writes to what it builds.
func clone(t *testing.T, checkout acceptance.Checkout, commit string) string {
	t.Helper()
	dir := t.TempDir()
	filetest.Git(t, checkout.Dir, "clone", "--quiet", ".", dir)
	filetest.Git(t, dir, "checkout", "--quiet", commit)
	return dir
}
