package fetch

import (
	"cmp"
	"regexp"
	"strings"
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
