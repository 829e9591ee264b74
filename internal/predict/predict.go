// Package predict decides which API server checks each object of a target, and prepares the sandbox when it is that one.
//
// [Servers.Predict] decides what the deployer does not send at all (job.go), and then goes by the mode:
//
//	sandbox  loads the base into the sandbox (base.go)
//	mirror   loads copies of the cluster's objects into it (mirror.go)
//	live     asks the cluster, and turns to a mirror for what only a real apply would put in place (live.go)
//
// A loaded sandbox is a session, in which the head is checked in the order of an apply (session.go, order.go),
// and the pods of its workloads are tried (pods.go). Each answer comes from package verdict.
// What it accepts is put to the repository's Kyverno policies (kyverno.go).
// An object can also fail for what its own sync brings too late (stages.go), or for the deployer's rights (authorize.go).
// Whether an answer stands is decided in one place, finalVerdict (final.go).
package predict

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plan"
)

// An Outcome is what was found out about a target. It is complete even if Err is set.
type Outcome struct {
	// Verdicts are in the order of the target's pairs. In sandbox mode, most unedited pairs have none.
	Verdicts []Verdict
	// KubeVersion is that of the server that checked, or empty if none was asked.
	KubeVersion string
	Warnings    []finding.Warning
	Remarks     []string
	// WantedCRDs are those that it lacked because nobody has looked for them. With them, it may be another.
	WantedCRDs []plan.CRDKey
	// WantedNames find the targets that may exempt an object which a policy refuses.
	WantedNames []string
	// Err is a failure that is not about one object. A verdict has its own.
	Err error
}

// A Verdict is what happens to one pair. It still holds secrets.
type Verdict struct {
	Pair *plan.Pair
	verdict.Verdict
	// Hidden are the fields in which the cluster has a value that the manifests do not give, and that may be a secret.
	Hidden []field.Path
	// mayNotGet is as in [answer].
	mayNotGet bool
}

// Predict checks a target. The clusters are those that it is deployed to, whose other targets may bring
// what its objects are checked against. Of a target that is not selected, only the pods are tried.
func (s *Servers) Predict(ctx context.Context, target *plan.Target, clusters []*plan.Cluster) Outcome {
	outcome := s.predict(ctx, newJob(target, clusters))
	if !slices.ContainsFunc(outcome.Verdicts, leadsToUninstall) || slices.ContainsFunc(outcome.Verdicts, stopsBeforeStoring) {
		return outcome
	}
	if j := newJob(target, clusters).uninstalled(); j != nil {
		return s.predict(ctx, j)
	}
	return outcome
}

func (s *Servers) predict(ctx context.Context, j *job) Outcome {
	target := j.Target
	toDryRun := j.objects.where(func(o *syncObject) bool { return o.pending })
	workloads := j.workloads()
	var found *dryRunResults
	switch {
	case len(toDryRun)+len(workloads) == 0:
		found = newResults()
	case target.Settings.Forbidden != nil:
		found = unchecked(toDryRun, target.Settings.Forbidden)
	case target.Settings.Mode == diff.ModeSandbox:
		found = s.againstBase(ctx, j, target.Settings.KubeVersion, toDryRun, workloads)
		found.refuseUnknownKinds(j, j.servedInBase)
	default:
		found = s.againstCluster(ctx, j, toDryRun, workloads)
	}
	if target.Settings.Forbidden == nil {
		found.add(s.authorize(ctx, j, found))
	}
	return newOutcome(j, found)
}

// againstBase checks in the sandbox what the change touches, against the base revision.
func (s *Servers) againstBase(ctx context.Context, j *job, version string, toDryRun, workloads syncObjects) *dryRunResults {
	toDryRun = toDryRun.where(func(o *syncObject) bool { return o.edited || o.Head != nil && j.crds.redefines(o.ID.GroupKind) })
	if len(toDryRun)+len(workloads) == 0 {
		return newResults()
	}
	box, err := s.sandbox(ctx, version)
	if err != nil {
		return unchecked(toDryRun, err)
	}
	return runSession(ctx, box, j, &baseLoader{}, toDryRun, workloads)
}

// againstCluster checks in live or mirror mode. What may not be read from the cluster is checked against the base.
func (s *Servers) againstCluster(ctx context.Context, j *job, toDryRun, workloads syncObjects) *dryRunResults {
	c, err := s.connect(ctx, j.Settings)
	if err != nil {
		return unchecked(toDryRun, err)
	}
	found := newResults()
	found.warnings = c.warnings
	for _, o := range slices.Concat(toDryRun, workloads) {
		if why := j.unreadable(o); why != "" {
			found.unread[o] = why
		}
	}
	isUnread := func(o *syncObject) bool { return found.unread[o] != "" }
	served := toDryRun.without(isUnread).where(func(o *syncObject) bool { return found.checkServed(j, c.kinds, o) })
	if j.Settings.Mode == diff.ModeLive {
		found.add(s.live(ctx, j, c, served, workloads.without(isUnread)))
	} else {
		found.add(s.mirror(ctx, j, c, served, workloads.without(isUnread)))
	}
	// A proxy may hide the version, and an empty one would mean that no server was asked.
	found.version = cmp.Or(found.version, c.version, "1.x")
	edited := toDryRun.where(func(o *syncObject) bool { return isUnread(o) && o.edited })
	found.add(s.againstBase(ctx, j, s.versionFor(j.Settings, c.version), edited, workloads.where(isUnread)))
	found.refuseUnknownKinds(j, func(gvk schema.GroupVersionKind) bool {
		_, served := c.kinds.Resource(gvk)
		return served || c.kinds.Broken(gvk.Group)
	})
	return found
}

// An answer is a server's verdict, with the circumstances that decide how far it can be trusted.
type answer struct {
	verdict.Verdict
	// sandboxed means that the sandbox gave it, and fromBase that it was loaded with the base.
	sandboxed, fromBase bool
	// baseMissing means that the sandbox would not take the base, and baseCauses are its reasons to refuse that.
	baseMissing bool
	baseCauses  []verdict.Cause
	schema      schemaSource
	// releaseMayAccept means that a built-in schema refused it for what the cluster's release may allow.
	releaseMayAccept bool
	// caveats hold whether or not a refusal stands.
	caveats []verdict.Note
	// mayNotGet means that the deployer's ServiceAccount may not even read the object.
	mayNotGet bool
}

// dryRunResults are what the servers said about some objects.
type dryRunResults struct {
	answers map[*syncObject]answer
	// pods holds what is to be said about a workload's pods.
	pods map[*syncObject]verdict.Note
	// unread says why an object is not compared with the cluster.
	unread map[*syncObject]string

	version         string
	warnings        []finding.Warning
	remarks, errors []string
	wantedNames     []string
}

func newResults() *dryRunResults {
	return &dryRunResults{answers: map[*syncObject]answer{}, pods: map[*syncObject]verdict.Note{}, unread: map[*syncObject]string{}}
}

// unchecked returns what the manifests imply, for when no server can be asked.
func unchecked(toDryRun syncObjects, err error) *dryRunResults {
	found := newResults()
	found.errors = []string{err.Error()}
	for _, o := range toDryRun {
		if o.edited {
			found.answers[o] = answer{Verdict: o.implied("No server checked it; the target's error says why.", "")}
		}
	}
	return found
}

// add takes in other results, whose answers come first.
func (f *dryRunResults) add(other *dryRunResults) {
	maps.Copy(f.answers, other.answers)
	maps.Copy(f.pods, other.pods)
	maps.Copy(f.unread, other.unread)
	f.version = cmp.Or(f.version, other.version)
	f.warnings = slices.Concat(f.warnings, other.warnings)
	f.remarks = slices.Concat(f.remarks, other.remarks)
	f.errors = slices.Concat(f.errors, other.errors)
	f.wantedNames = slices.Concat(f.wantedNames, other.wantedNames)
}

func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}
