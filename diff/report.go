package diff

import "github.com/org/diffbot/diff/verdict"

// SchemaVersion is the version of the JSON form of a [Report]. Adding a field does not raise it.
const SchemaVersion = 1

// A Report says what a change will do. It is plain data and holds no secret value.
type Report struct {
	SchemaVersion int `json:"schemaVersion"`
	// Outcome is the answer for the whole change. An older report has none: see [Report.WithOutcomes].
	Outcome Outcome `json:"outcome,omitempty"`
	// Base and Head are commits. Head is empty when it was a working tree with uncommitted edits.
	Base        string `json:"base,omitempty"`
	Head        string `json:"head,omitempty"`
	PullRequest int    `json:"pullRequest,omitempty"`
	// Error is set when the run failed before it could tell which targets there are.
	Error string `json:"error,omitempty"`
	// Warnings are sentences about what the change may do that no target shows, such as files that were not checked.
	Warnings []string `json:"warnings,omitempty"`
	// WarningCodes[i] is the code of Warnings[i]. An older report has none.
	WarningCodes []string `json:"warningCodes,omitempty"`
	// Remarks are sentences about the whole run.
	Remarks []string `json:"remarks,omitempty"`
	// Silenced counts the warnings about the run that ignore rules left out.
	Silenced int      `json:"silenced,omitempty"`
	Targets  []Target `json:"targets"`
}

// Warn adds a warning about the run.
func (r *Report) Warn(code, text string) {
	r.Warnings = append(r.Warnings, text)
	r.WarningCodes = append(r.WarningCodes, code)
}

// A Target is one set of objects that is deployed together.
type Target struct {
	Name string `json:"name"`
	// Outcome is the gravest of its error, its warnings and its changes, those that ignore rules left out included.
	Outcome Outcome `json:"outcome,omitempty"`
	// Path is relative to the repository root.
	Path string `json:"path"`
	// Cluster names the cluster that it is deployed to, where that is known. Clusters is set in its
	// place when several deploy it alike.
	Cluster  string   `json:"cluster,omitempty"`
	Clusters []string `json:"clusters,omitempty"`
	// Deployer is the object that has it deployed, where one is known.
	Deployer *Deployer `json:"deployer,omitempty"`
	// Chart is the Helm chart that it is rendered from. From or To is empty for a release that comes or goes.
	Chart *VersionChange `json:"chart,omitempty"`
	// Mode is [ModeSandbox], [ModeLive] or [ModeMirror].
	Mode string `json:"mode"`
	// KubeVersion, such as 1.37, is that of the server that checked. It is empty when none was asked.
	KubeVersion string `json:"kubeVersion,omitempty"`
	// Error says why the target is incomplete. Changes still holds all that is known.
	Error string `json:"error"`
	// ErrorOutcome is [OutcomeFails] if Error is the change's fault, and [OutcomeUnchecked] for one such as an outage.
	ErrorOutcome Outcome `json:"errorOutcome,omitempty"`
	// ErrorSource is the file that Error is about, if there is one.
	ErrorSource *Source `json:"errorSource,omitempty"`
	// OnFailure says what its deployer does with the rest, if it cannot apply one of the objects.
	OnFailure string `json:"onFailure,omitempty"`
	// Warnings are sentences about what may happen to this target that Changes does not show.
	Warnings []string `json:"warnings,omitempty"`
	// WarningCodes[i] is the code of Warnings[i]. An older report has none.
	WarningCodes []string `json:"warningCodes,omitempty"`
	// Remarks are sentences about this target.
	Remarks []string `json:"remarks,omitempty"`
	// Ignored counts the changed objects and fields that ignore rules left out.
	Ignored int `json:"ignored,omitempty"`
	// Silenced counts the objects and warnings of which ignore rules left out something that is not routine.
	Silenced int      `json:"silenced,omitempty"`
	Changes  []Change `json:"changes"`
}

// The modes of a [Target]: which API server checks it, and against what.
const (
	// ModeSandbox compares with the base revision, on an API server that diffbot starts.
	ModeSandbox = "sandbox"
	// ModeLive sends dry runs to a cluster.
	ModeLive = "live"
	// ModeMirror reads from a cluster, and checks against the copies in the sandbox.
	ModeMirror = "mirror"
)

// A Deployer is an object such as a Flux Kustomization, a HelmRelease or an Argo CD Application.
type Deployer struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// A Change is the verdict on one object.
type Change struct {
	Action     Action `json:"action"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	// Outcome is [OutcomeRoutine] if all of the change follows from versions, and [OutcomeNone] if it does not count,
	// as with an unedited object that every sync recreates and that holds no data.
	Outcome Outcome `json:"outcome,omitempty"`
	// PreviousName is set for a rename.
	PreviousName string `json:"previousName"`
	// Fields are the paths that differ, such as spec.containers[name=web].image.
	Fields []string `json:"fields"`
	// RoutineFields are those of Fields that hold a version or follow from one, such as a checksum or a CRD's description.
	RoutineFields []string `json:"routineFields,omitempty"`
	// ErasedFields are those of Fields, or the lists that hold them, that lose at least ten lines and over half of all.
	ErasedFields []string `json:"erasedFields,omitempty"`
	// Schema says what the edit of a CRD means for its resources.
	Schema []SchemaChange `json:"schema,omitempty"`
	// Diff is a unified diff of masked YAML, with a hunk or more for each field. A hunk opens with
	// "@@ FIELD @@", or with "@@ created @@" or "@@ deleted @@" where it holds a whole object.
	Diff string `json:"diff"`
	// Reasons are the server's causes for a recreate or a rejection, as "FIELD: cause" where it names a field.
	Reasons []string `json:"reasons"`
	Notes   []Note   `json:"notes"`
	// DriftFields is set when only some of Fields are drift. A drift note without it covers the whole change.
	// A field that has drifted and that the change edits too is listed as "FIELD (old value)".
	DriftFields []string `json:"driftFields,omitempty"`
	// Ignored counts the changed fields that ignore rules left out.
	Ignored int `json:"ignored,omitempty"`
	// Images and Charts are the container images and Helm charts whose version changes.
	Images []VersionChange `json:"images,omitempty"`
	Charts []VersionChange `json:"charts,omitempty"`
	// Source is where the object is defined, if it is rejected, recreated or has a note about a risk.
	Source *Source `json:"source,omitempty"`
}

// An Action is what applying an object does to it.
type Action = verdict.Action

// The actions. docs/verdicts.md explains each.
const (
	Create    = verdict.Create
	Update    = verdict.Update
	Delete    = verdict.Delete
	Recreate  = verdict.Recreate
	Rename    = verdict.Rename
	Rejected  = verdict.Rejected
	Unchanged = verdict.Unchanged
)

// A Note qualifies a verdict. docs/troubleshooting.md explains each code.
type Note struct {
	Code string `json:"code"`
	// Variant sets apart a case of the code that matters more or less, such as dropped-field.
	Variant string `json:"variant,omitempty"`
	Message string `json:"message"`
}

// A VersionChange is an image or a chart that moves between versions.
// When the name changes too, Name is the new one and From holds the whole old reference.
type VersionChange struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// A Source is a place in a file, relative to the repository root. Line is 0 when unknown.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}
