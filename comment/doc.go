// Package comment turns a report into the one comment on a pull request.
//
// [Markdown] writes the comment, and [Summary] the longer version for a job summary. Both always
// fit GitHub's limits, and no text in the report can become markup or notify anyone.
// [Post] keeps the comment of a [Thread] up to date.
//
// What is said, and in which order, is decided in internal/summary. Here, markdown.go shares the
// room among the parts, risks.go, tables.go and diffs.go draw them, fill.go chooses which
// diffs get how much, and escape.go is the only way in for untrusted text.
package comment
