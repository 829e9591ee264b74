package fetch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/org/diffbot/internal/source/git"
)

// A Kind is a way to publish files.
type Kind string

// The kinds of [Ref].
const (
	// Git is a revision of a Git repository.
	Git Kind = "git"
	// OCI is an artifact or a chart in an OCI registry. Its URL starts with oci:// and names the repository.
	OCI Kind = "oci"
	// HelmRepository is a chart that an index.yaml lists.
	HelmRepository Kind = "helm"
)

// A Ref names a set of files. The zero value is the repository under review, at the revision being built.
type Ref struct {
	Kind Kind
	// URL is empty for the repository under review. Revision then pins it to a commit.
	URL string
	// Chart is the name of a chart in a HelmRepository.
	Chart string
	// Revision is a branch, tag or commit, or an OCI tag or digest.
	Revision string
	// Version is an exact version or a range, of which the highest match is taken. Revision comes first.
	Version string
	// VersionFilter is a regular expression that an OCI tag must match to count for Version.
	VersionFilter string
	// TagPrefix is what a Git tag must start with to count for Version, which is compared with the rest.
	TagPrefix string
	// MediaType picks a layer of an OCI artifact. Without it, the chart is taken, or else the first.
	MediaType string
	// FirstLayer takes the first layer for want of a MediaType, even if another is the chart.
	FirstLayer bool
	// HTTPOnly refuses an oci:// URL in the index of a HelmRepository.
	HTTPOnly bool
	// ThreePartTags lets only a Git tag such as 1.2.3 count for Version.
	ThreePartTags bool
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP bool
}

// String names the files for a message. It leaves out any credential that the URL holds.
func (r Ref) String() string {
	parts := []string{Redact(r.URL), r.Chart, cmp.Or(strings.TrimPrefix(r.Revision, "refs/heads/"), r.TagPrefix+r.Version)}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// SameRepository reports whether two refs ask one repository.
func (r Ref) SameRepository(other Ref) bool {
	return strings.TrimRight(r.URL, "/") == strings.TrimRight(other.URL, "/") || normalize(r).URL == normalize(other).URL
}

var (
	urlLogin = regexp.MustCompile(`://[^\s/]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s?]*)\?[^\s'"]*`)
)

// Redact removes the login and the query from each URL in a text.
func Redact(text string) string {
	return urlQuery.ReplaceAllString(urlLogin.ReplaceAllString(text, "://"), "$1")
}

// normalize fills in a ref's defaults, so that two ways to write one thing are resolved once.
func normalize(ref Ref) Ref {
	ref.URL = strings.TrimRight(ref.URL, "/")
	if ref.Kind == HelmRepository {
		ref.Version = cmp.Or(ref.Revision, ref.Version, "*")
		ref.Revision = ""
	}
	if ref.Kind == HelmRepository && strings.HasPrefix(ref.URL, ociScheme) {
		ref.Kind = OCI
		ref.URL += "/" + ref.Chart
		ref.Chart = ""
	}
	switch {
	case ref.Revision != "":
		ref.Version = ""
		ref.VersionFilter = ""
	case ref.Version == "" && ref.Kind == Git:
		ref.Revision = "HEAD"
	case ref.Version == "":
		ref.Revision = "latest"
	}
	return ref
}

// pinned returns the ref that names exactly what a range or a branch resolved to.
func pinned(ref Ref, to pin) Ref {
	if ref.Kind == Git {
		return Ref{Kind: Git, URL: ref.URL, Revision: to.Version}
	}
	if ref.Version != "" {
		ref.Version = to.Version
		ref.VersionFilter = ""
	}
	return ref
}

// settled reports whether an earlier answer for a ref holds without asking again.
func settled(ref Ref, earlier pin) bool {
	if ref.Kind == Git {
		return git.IsCommitID(ref.Revision)
	}
	if strings.Contains(ref.Revision, ":") { // Only a digest has a colon.
		return true
	}
	return isExact(cmp.Or(ref.Revision, ref.Version)) && time.Since(earlier.Checked) < versionLifetime
}

// namesOneVersion reports whether a ref is meant to give the same files for good.
func namesOneVersion(ref Ref) bool {
	isDigest := strings.Contains(ref.Revision, ":")
	return isDigest || git.IsCommitID(ref.Revision) || isExact(cmp.Or(ref.Revision, ref.Version))
}

// hasThreeParts tells a version from a tag such as 6.1 or 20240101.
func hasThreeParts(tag string) bool { return strings.Count(tag, ".") >= 2 }

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(fromTag(version), "v"))
	return err == nil
}

// highest returns the version that equals wanted, or else the highest one in that range.
func highest(versions []string, wanted string) (string, error) {
	if slices.Contains(versions, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", &NotFoundError{fmt.Errorf("%q is neither a known version nor a range", wanted)}
	}
	var best *semver.Version
	for _, text := range versions {
		version, err := semver.NewVersion(text)
		fits := err == nil && constraint.Check(version)
		if fits && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return "", &NotFoundError{fmt.Errorf("no version matches %s", wanted)}
	}
	return best.Original(), nil
}
