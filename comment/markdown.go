package comment

import (
	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/diff"
)

// Markdown returns the comment for a report: at most 65,536 bytes, and always the same for the
// same arguments. The id tells the comments of several jobs apart; empty means "default".
func Markdown(report diff.Report, id string) string {
	return markdown.Comment(report, markdown.Options{ID: id, Dialect: markdown.GitHubEnterprise})
}

// Summary returns the longer version of the comment, which fits a job summary.
func Summary(report diff.Report, id string) string {
	return markdown.JobSummary(report, markdown.Options{ID: id, Dialect: markdown.GitHubEnterprise})
}
