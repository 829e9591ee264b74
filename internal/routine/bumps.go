package routine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A Bump is something that keeps its name and changes its version.
type Bump struct {
	Of             Subject
	Name, From, To string
}

// A Subject is what a bump is of, and how that shows.
type Subject int

// The subjects.
const (
	Image Subject = iota
	// Chart is one that a deployer object asks for, and ChartLabel one that an object says it is rendered from.
	Chart
	ChartLabel
	// Artifact is what an OCIRepository points to, which may or may not be a chart.
	Artifact
)

// A change is a single value before and after. An absent one is empty.
type change struct{ from, to string }

// Bumps returns those among an edit's differences.
func Bumps(e Edit) []Bump {
	var bumps []Bump
	for _, d := range e.Differences {
		values, _ := pairValues(d)
		for _, value := range values {
			if bump, isBump := e.bump(d.Path, value); isBump && !slices.Contains(bumps, bump) {
				bumps = append(bumps, bump)
			}
		}
	}
	return bumps
}

// pairValues returns the single values that differ, or false if an item or a map comes or goes.
func pairValues(d field.Difference) ([]change, bool) {
	before, wasList := d.Before.([]any)
	after, isList := d.After.([]any)
	if !wasList || !isList {
		before, after = []any{d.Before}, []any{d.After}
	}
	if len(before) != len(after) || d.Reordered {
		return nil, false
	}
	var values []change
	for i := range before {
		from, wasSingle := asText(before[i])
		to, isSingle := asText(after[i])
		switch {
		case !wasSingle || !isSingle:
			return nil, false
		case from != to:
			values = append(values, change{from, to})
		}
	}
	return values, len(values) > 0
}

func asText(value any) (string, bool) {
	switch value.(type) {
	case nil:
		return "", true
	case string, int64, float64:
		return fmt.Sprint(value), true
	}
	return "", false
}

var (
	imageKey = regexp.MustCompile(`(?i)image(s|name|ref|reference)?$`)
	// reference is an image's name, its tag and its digest. An argument's flag counts as part of the name.
	reference = regexp.MustCompile(`^((?:[\w./-]+=)?(?:[\w.${}-]+(?::\d+)?/)*[\w.-]+)(?::(\w[\w.-]*))?(?:@(sha\d+:[0-9a-f]+))?$`)
	// inRegistry is a name that may be an image's, wherever it stands.
	inRegistry = regexp.MustCompile(`^([\w-]+=)?[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/`)
	chartLabel = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+.*)$`)
)

// bump reads one changed value as a version.
func (e Edit) bump(path field.Path, value change) (Bump, bool) {
	key, parent := path.LastKey(), path[:len(path)-1]
	sibling := func(key string) string {
		for _, found := range parent.Find(e.After) {
			siblings, _ := found.(map[string]any)
			return manifest.String(siblings, key)
		}
		return ""
	}
	isOnBothSides := value.from != "" && value.to != ""
	isImagePart := key == "digest" || isOnBothSides && slices.Contains([]string{"tag", "newTag", "imageTag", "sha"}, key)
	switch {
	case e.is(manifest.Secret.Kind) && path[0].Key != "metadata":
	case e.is("OCIRepository") && parent.String() == "spec.ref":
		return Bump{Artifact, manifest.String(e.After, "spec", "url"), value.from, value.to}, isImagePart || key == "semver" && isOnBothSides
	case isImagePart && !isMetadata(path):
		name := cmp.Or(sibling("repository"), sibling("image"), sibling("newName"))
		isInImage := imageKey.MatchString(parent.LastKey()) || key == "newTag" || key == "imageTag"
		return Bump{Image, cmp.Or(name, sibling("name")), value.from, value.to}, name != "" || isInImage
	case !isOnBothSides:
	case (key == "version" || key == "targetRevision") && !isMetadata(path) && sibling("chart") != "":
		return Bump{Chart, sibling("chart"), value.from, value.to}, true
	case (key == "helm.sh/chart" || key == "chart") && isMetadata(path):
		from, to := chartLabel.FindStringSubmatch(value.from), chartLabel.FindStringSubmatch(value.to)
		if from != nil && to != nil && from[1] == to[1] {
			return Bump{ChartLabel, to[1], from[2], to[2]}, true
		}
	case imageKey.MatchString(key), key == "reference" && parent.LastKey() == "image":
		return imageBump(value)
	case inRegistry.MatchString(value.to):
		// An address with a port or a stage reads like an image too.
		bump, isBump := imageBump(value)
		return bump, isBump && (dotted.MatchString(bump.To) || hasDigest(bump.To))
	}
	return Bump{}, false
}

func imageBump(value change) (Bump, bool) {
	from, to := reference.FindStringSubmatch(value.from), reference.FindStringSubmatch(value.to)
	if from == nil || to == nil || from[1] != to[1] {
		return Bump{}, false
	}
	version := func(parts []string) string { return strings.TrimLeft(parts[0][len(parts[1]):], ":@") }
	return Bump{Image, to[1][strings.Index(to[1], "=")+1:], version(from), version(to)}, true
}

var (
	// dotted has a first number of up to three digits, since a longer one is a year or a build's.
	dotted = regexp.MustCompile(`^(?:[a-z]+-?|[~^=]\s*)?v?(\d{1,3})\.(\d+|[x*])`)
	// single is one such as 17, 17-alpine or pg17.
	single = regexp.MustCompile(`^[a-z]*(\d{1,2})(-[a-z][a-z.\d-]*)?$`)
	// build is a number with a word for a build before it, or a commit's hash after it.
	build = regexp.MustCompile(`^(b|build|r|rev|rc|pr|alpha|beta)\d|-g?[0-9a-f]{6,}$`)
)

// IsMajor reports whether the first number of a version rises. A date or a build number is no such version.
func IsMajor(from, to string) bool {
	was, wasVersion := firstNumber(from)
	now, isVersion := firstNumber(to)
	return wasVersion && isVersion && now > was
}

// isUnusual reports whether a bump goes back by a major version, or gives up a version or a digest for a tag that floats.
func (b Bump) isUnusual() bool {
	losesVersion := strings.ContainsAny(b.From, digits) && !strings.ContainsAny(b.To, digits)
	losesDigest := hasDigest(b.From) && !hasDigest(b.To)
	return IsMajor(b.To, b.From) || losesVersion || losesDigest
}

const digits = "0123456789"

func hasDigest(version string) bool { return strings.Contains(version, ":") }

func firstNumber(version string) (number int, isVersion bool) {
	tag, _, _ := strings.Cut(version, "@")
	if parts := dotted.FindStringSubmatch(tag); parts != nil {
		number, _ = strconv.Atoi(parts[1])
		isMonth := len(parts[2]) == 2 && parts[2][0] == '0'
		return number, !isMonth
	}
	if parts := single.FindStringSubmatch(tag); parts != nil {
		number, _ = strconv.Atoi(parts[1])
		return number, !build.MatchString(tag)
	}
	return 0, false
}
