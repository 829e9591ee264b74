// Package comment turns a report into the one comment on a pull request.
//
// [Markdown] writes the comment, and [Summary] the longer version for a job summary. Both always
// fit GitHub's limits, and no text in the report can become markup or notify anyone.
// [Post] keeps the comment of a [Thread] up to date.
package comment
