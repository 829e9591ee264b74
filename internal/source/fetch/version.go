package fetch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/org/diffbot/internal/source/git"
)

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
