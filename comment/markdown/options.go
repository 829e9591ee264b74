package markdown

import (
	"cmp"
	"regexp"

	"github.com/org/diffbot/diff"
)

// SmallestLimit still holds the counts and a line for each severity.
const SmallestLimit = 4096

// Options say where a comment will be shown. The zero value suits any GitHub server, and has no links.
type Options struct {
	// ID tells the comments of several jobs apart. Empty means "default".
	ID      string
	Dialect Dialect
	// Limit, if set, replaces the dialect's. It is never less than [SmallestLimit].
	Limit int
	// RunURL is the page of this run, whose job summary or log has the uncut report. [Same] overlooks it.
	RunURL string
	// PageURL leads to the report as an HTML page. [Same] overlooks it too.
	PageURL string
	// Accepted means that a label on the pull request lets the check pass.
	Accepted bool
	// FileURL returns the address of a file and line at the head commit, or "".
	FileURL func(diff.Source) string
	// Command shows the same report on a reviewer's machine.
	Command string
}

// A Dialect is what sets one forge's comments apart. References that start with a sign, such as
// @name, #1, !1, ~label and %milestone, are made harmless in every dialect.
type Dialect struct {
	// Limit is the most bytes in a comment.
	Limit int
	// Reference matches the ordinary words that the forge would link to an issue.
	Reference *regexp.Regexp
	// JobSummary means that a run's page shows a longer version of the comment.
	JobSummary bool
}

var (
	githubIssue = regexp.MustCompile(`(?i)gh-\d`)
	// trackerIssue also matches the keys of an outside tracker, such as OPS-12.
	trackerIssue = regexp.MustCompile(`(?i:g[hl])-\d|[A-Z][A-Z\d]*-\d`)
)

// The dialects. Gitea's also serves Forgejo. Neither sets a limit, so theirs is one that a browser draws quickly.
var (
	GitHub           = Dialect{Limit: 262_144, Reference: githubIssue, JobSummary: true}
	GitHubEnterprise = Dialect{Limit: 65_536, Reference: githubIssue, JobSummary: true}
	GitLab           = Dialect{Limit: 1_000_000, Reference: trackerIssue}
	Gitea            = Dialect{Limit: 262_144, Reference: trackerIssue}
)

func (o Options) withDefaults() Options {
	o.Dialect = cmp.Or(o.Dialect, GitHubEnterprise)
	o.Dialect.Reference = cmp.Or(o.Dialect.Reference, trackerIssue)
	o.Limit = max(SmallestLimit, cmp.Or(o.Limit, o.Dialect.Limit))
	o.RunURL = destination(o.RunURL)
	o.PageURL = destination(o.PageURL)
	return o
}
