package deployer

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/source/fetch"
)

// A Chart says how a Helm chart is rendered.
type Chart struct {
	// Release and Namespace are the chart's own name and "default" where they are empty.
	Release, Namespace string
	// Defaults, if any, replace the chart's own values.yaml.
	Defaults []Values
	// Values are merged over the chart's own, in this order.
	Values []Values
	// SecretValues are the values that come from a Secret.
	SecretValues []ValuePath
	// MoreValues names the source of values of which not even the keys are known, as in "Secret apps/db".
	MoreValues string
	// NeedsPlugin means that a Helm plugin fetches those values.
	NeedsPlugin bool
	// Unreadable are the texts of those values, where the repository holds them encrypted. An edit of one
	// has an effect that no render shows.
	Unreadable []string
	// Computed has a digest of how each value is made that comes from an environment variable, a secret store or a hook.
	// An edit of that has an effect that no render shows.
	Computed []string
	// Variables names those that are left in the values as ${NAME}, because their values are unknown.
	Variables []string

	// KubeVersion and APIVersions, where set, replace the server's.
	KubeVersion string
	APIVersions []string
	SkipCRDs    bool
	SkipSchema  bool
	// NullRemovesDefault says whether a null in a parent chart's values removes a subchart's default.
	NullRemovesDefault Feature
	// Build says what the deployer appends to the chart's version.
	Build BuildMetadata

	// PostRenderers are kustomize builds, each over the output of the one before. They never see crds/.
	PostRenderers []types.Kustomization
	// Labels and Annotations then go on the same objects.
	Labels, Annotations map[string]string
	// PlainHooks keeps all that from hooks.
	PlainHooks bool
	// KustomizesHooks means that the deployer is known to pass hooks through kustomize.
	KustomizesHooks bool

	// Installed means that Helm installs the objects, where otherwise it only prints them for a deployer.
	Installed bool
	// Kustomized means that kustomize reads what the templates write, even with no post-renderer.
	Kustomized bool
	// Revision is the one that an upgrade makes, or 0 for an install.
	Revision int
	Upgrade  Upgrade
	// Guessed means that nothing installs the chart, so its values are a guess. It implies Installed.
	Guessed bool
}

// UnknownValue stands among a chart's values for one that only the cluster has. SOPS ciphertext does so too.
const UnknownValue = "<only in the cluster>"

// A ValuePath leads to one value, through keys and, in decimal, the indexes of lists.
type ValuePath []string

// BuildMetadata is what follows a plus sign in a chart's version.
type BuildMetadata int

// What a deployer appends to a version.
const (
	BuildNone BuildMetadata = iota
	// BuildDigest is the first 12 digits of the chart's digest in its registry, whose tag must not be another version.
	BuildDigest
	// BuildUnknown is something that only the cluster knows, such as a generation.
	BuildUnknown
	// BuildCommit is the first 12 digits of the source's commit, which is another after the merge.
	BuildCommit
)

// Values is one layer of a release's values: a file, YAML text or a parameter.
type Values struct {
	// File is a path from the top of the chart's own files, or of From if that is set. It may be a glob or a URL.
	File string
	From *fetch.Ref
	// Except are the paths and globs whose files a glob leaves out.
	Except []string
	// Optional passes over a File that is missing.
	Optional bool
	// Encrypted means that the deployer decrypts File with SOPS.
	Encrypted bool
	// MayBeMounted means that File was an absolute path, so the deployer may have it where the repository does not.
	MayBeMounted bool
	YAML         string
	// JSON differs from YAML in that a number with only digits stays an integer, as one from Set does.
	JSON string
	// Set, SetString and SetFile are as helm's flags of those names, with SetFile's value in File.
	Set, SetString, SetFile string
}

// IsGlob reports whether File is a pattern.
func (v Values) IsGlob() bool {
	return strings.ContainsAny(v.File, "*?[") && !strings.Contains(v.File, "://")
}

// DeployedRevision stands for the revision of a release that is installed, which only the cluster knows.
// Most releases have been upgraded before, so it is not the first.
const DeployedRevision = 2

// Upgrade holds the settings of a chart that count once its release is installed.
type Upgrade struct {
	// SkipCRDs means that neither the install nor an upgrade applies crds/.
	SkipCRDs   bool
	SkipSchema bool
	// ReuseValues is helm's --reuse-values.
	ReuseValues bool
}

// Upgraded returns the chart as it is rendered for an upgrade to a revision.
func (c Chart) Upgraded(revision int) *Chart {
	c.Revision = revision
	c.SkipCRDs = c.Upgrade.SkipCRDs
	c.SkipSchema = c.Upgrade.SkipSchema
	return &c
}

// Reusing returns the chart with the last release's values under its own, and with the last chart's
// defaults, which are YAML, in place of its own.
func (c Chart) Reusing(last *Chart, defaults string) *Chart {
	c.Defaults = []Values{{YAML: defaults}}
	c.Values = slices.Concat(last.Values, c.Values)
	c.SecretValues = slices.Concat(last.SecretValues, c.SecretValues)
	c.Variables = slices.Concat(last.Variables, c.Variables)
	c.MoreValues = cmp.Or(c.MoreValues, last.MoreValues)
	return &c
}
