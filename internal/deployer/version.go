package deployer

import (
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// A Feature is a behaviour that depends on a tool's version or on its feature gates.
type Feature int

// What the repository shows of a feature.
const (
	// FeatureUnknown means that it shows no version, or several that disagree.
	FeatureUnknown Feature = iota
	FeatureOff
	FeatureOn
)

// FeatureOf returns what all installations of a tool that may be in use agree on.
func FeatureOf[T any](installations []T, has func(T) bool) Feature {
	lacks := func(installation T) bool { return !has(installation) }
	on, off := slices.ContainsFunc(installations, has), slices.ContainsFunc(installations, lacks)
	switch {
	case on && !off:
		return FeatureOn
	case off && !on:
		return FeatureOff
	}
	return FeatureUnknown
}

// ImageVersion returns the last part of an image's name, and its version, which is nil for any other tag.
func ImageVersion(image string) (name string, version *semver.Version) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ := strings.Cut(path.Base(image), ":")
	return name, ExactVersion(tag)
}

// ExactVersion returns a version of three parts without its suffix, such as -fips. It returns nil for any other text.
func ExactVersion(text string) *semver.Version {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	if err != nil {
		return nil
	}
	return semver.New(version.Major(), version.Minor(), version.Patch(), "", "")
}

// AtLeast reports whether a version is a given one or later.
func AtLeast(version *semver.Version, first string) bool {
	return version.GreaterThanEqual(semver.MustParse(first))
}
