package actions

import (
	"net/url"
	"regexp"
	"strings"
)

// PageURL implements [ci.Provider]. The comment comes before the upload, so it links to the run's list of artifacts.
func (j *Job) PageURL(string) string {
	run := j.Links().Run
	if run == "" || !j.vars.uploadsPage() {
		return ""
	}
	return run + "#artifacts"
}

// uploadsPage reports whether a later step of the Action keeps the HTML page. actions/upload-artifact
// refuses every server but GitHub's own, and act has no run to keep it with.
func (v variables) uploadsPage() bool {
	server, err := url.Parse(v("GITHUB_SERVER_URL"))
	if err != nil {
		return false
	}
	hostedByGitHub := server.Hostname() == "github.com" || strings.HasSuffix(server.Hostname(), ".ghe.com")
	return hostedByGitHub && v("DIFFBOT_UPLOADS_PAGE") == "true" && v("ACT") == ""
}

var unfitForName = regexp.MustCompile(`[^\w.]+`)

// artifactPrefix starts the name of a job's page, so that a reader can tell those of a matrix apart.
func artifactPrefix(commentID string) string {
	id := strings.Trim(unfitForName.ReplaceAllString(commentID, "-"), "-")
	if id == "" || id == "default" {
		id = "report"
	}
	return "diffbot-" + id[:min(len(id), 80)] + "-"
}
