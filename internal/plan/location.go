package plan

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// A Location is what a repository shows of the cluster that a target is deployed to.
type Location struct {
	// Entry is the folder from which deployers lead to the target, or the target's own path.
	Entry string
	// Bootstrapped means that a cluster of its own starts from Entry.
	Bootstrapped bool
	// Remote is the destination that a deployer names, if that is not its own cluster.
	Remote string
	// Name is what people call the cluster, or "".
	Name string
	// environment is the part of Entry that by custom names a cluster, or "".
	environment string
}

const environmentWords = `dev|development|test|testing|qa|uat|stage|staging|preprod|prod|production`

var (
	clusterFolder = regexp.MustCompile(`(?:^|/)clusters?/(.+)`)
	// In clusters/cloud/staging, the first folder only groups the clusters.
	environmentFolder = regexp.MustCompile(
		`(?:^|/)(?:clusters?|overlays?|envs?|environments?)/([^/]+(?:/(?:` + environmentWords + `))?)(?:$|/)`)
	environmentWord = regexp.MustCompile(`(?:^|[-_/])(` + environmentWords + `)(?:$|[-_/])`)
	// clusterPart matches the folders that by custom hold a part of a cluster.
	clusterPart = regexp.MustCompile(`^(addons|app(lication)?s?|argo-?cd|base|bootstrap|core|flux.*|infra.*|namespaces|platform|system)$`)
)

// At returns the location of what starts from a folder, which by custom is named after its cluster.
func At(entry string, bootstrapped bool) Location {
	at := Location{Entry: entry, Bootstrapped: bootstrapped, environment: environment(entry)}
	switch below := firstGroup(clusterFolder, entry); {
	case bootstrapped:
		at.Name = cmp.Or(below, at.environment)
	case strings.Contains("/"+entry, "/clusters/"):
		at.Name, below, _ = strings.Cut(below, "/")
		next, _, _ := strings.Cut(below, "/")
		if !environmentWord.MatchString(at.Name) && !clusterPart.MatchString(next) {
			at.Name = path.Join(at.Name, next)
		}
	}
	return at
}

// To returns the location of what a deployer in this one sends to a destination.
func (l Location) To(destination string) Location {
	if destination != "" {
		l.Remote, l.Name = destination, destination
	}
	return l
}

// Is reports whether two locations are known to be one cluster.
func (l Location) Is(other Location) bool {
	return l.Remote == other.Remote && (l.Entry == other.Entry || l.Remote != "")
}

// differs reports whether deployers show that two locations are different clusters.
func (l Location) differs(other Location) bool {
	bothBootstrapped := l.Bootstrapped && other.Bootstrapped
	return l.Remote != other.Remote || bothBootstrapped && !l.Is(other)
}

// MayBe reports whether neither deployers nor the names of folders say that two locations are different clusters.
func (l Location) MayBe(other Location) bool {
	namesAgree := l.environment == other.environment || l.environment == "" || other.environment == ""
	return l.Is(other) || namesAgree && !l.differs(other)
}

// isStageOf reports whether a location's path tells only a stage, and another's cluster is named after that stage,
// as with apps/shop-test and overlays/eu-test.
func (l Location) isStageOf(other Location) bool {
	isSameStage := l.environment != "" && l.environment == firstGroup(environmentWord, other.environment)
	return isSameStage && !environmentFolder.MatchString(strings.ToLower(l.Entry))
}

// Renamed reports whether a folder that goes as another comes is taken to serve the same cluster.
func Renamed(was, now string) bool {
	a, b := firstGroup(clusterFolder, was), firstGroup(clusterFolder, now)
	if a != "" && b != "" {
		return environment(was) == environment(now)
	}
	if !environmentWord.MatchString(was) || !environmentWord.MatchString(now) {
		return true
	}
	a, b = environment(was), environment(now)
	// One name may be short for the other, as "prod" is for "production" and "stage" for "staging".
	return strings.HasPrefix(a, strings.TrimSuffix(b, "e")) || strings.HasPrefix(b, strings.TrimSuffix(a, "e"))
}

func environment(dir string) string {
	dir = strings.ToLower(dir)
	return cmp.Or(firstGroup(environmentFolder, dir), firstGroup(environmentWord, dir))
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// isGuess reports whether only the names of their folders say if two targets share a cluster.
func isGuess(a, b *inventory) bool {
	_, hasContext := sameContext(a, b)
	holdSameObject := overlaps(a.base, b.base) || overlaps(a.head, b.head)
	mayShare := anyLocations(a, b, func(x, y Location) bool { return !x.differs(y) })
	return mayShare && !hasContext && !holdSameObject && !anyLocations(a, b, Location.Is)
}

// guessWarnings warn of the objects with data that a target loses, where a guess decides if they move or are deleted.
func (m moves) guessWarnings(from *inventory, peers []*inventory) []finding.Warning {
	var warnings []finding.Warning
	var leaving []manifest.ID
	for id, base := range from.base {
		if from.head[id] == nil && manifest.HoldsData(base.Object) && keepReason(from, base) == "" {
			leaving = append(leaving, id)
		}
	}
	slices.SortFunc(leaving, manifest.ID.Compare)
	for _, to := range peers {
		var moved, deleted []string
		for _, id := range leaving {
			receivers := m.to[ownedObject{from, id}]
			enters := to.base[id] == nil && to.head[id] != nil
			switch {
			case !enters || from.Included || !isGuess(from, to):
			case slices.Contains(receivers, to) && !from.deletes(id):
				// Under a deployer that prunes, the move has a warning already.
				moved = append(moved, id.String())
			case len(receivers) == 0 && m.from[ownedObject{to, id}] == nil:
				deleted = append(deleted, id.String())
			}
		}
		if len(moved) > 0 {
			warnings = append(warnings, finding.GuessedMove.Warn(plain.List(moved), from.Name+" and "+to.Name).With(contextsFix(from, to)))
		}
		if len(deleted) > 0 {
			warnings = append(warnings, finding.GuessedDelete.Warn(plain.List(deleted), from.Name+" and "+to.Name).With(contextsFix(from, to)))
		}
	}
	return warnings
}

// contextsFix tells two targets apart. In the sandbox a context is only a name, so no cluster is needed.
func contextsFix(a, b *inventory) finding.Fix {
	if a.Path == b.Path {
		return finding.Fix{}
	}
	return config.Suggest(finding.ListContexts,
		config.Target{Path: config.Literal(a.Path), Mode: diff.ModeSandbox, Context: "first"},
		config.Target{Path: config.Literal(b.Path), Mode: diff.ModeSandbox, Context: "second"})
}
