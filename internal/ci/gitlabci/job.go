// Package gitlabci is the [ci.Provider] for GitLab CI.
//
// The report goes to the log, to a
// note on the merge request if GITLAB_TOKEN is set, and to files that the job can keep as artifacts.
package gitlabci

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/forge/gitlab"
	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/plain"
)

// A Job is one job of a pipeline.
type Job struct{ env ci.Env }

// Running reports whether the process is in GitLab CI.
func Running(env ci.Env) bool { return env.Getenv("GITLAB_CI") != "" }

// New returns the job that the process runs in.
func New(env ci.Env) *Job { return &Job{env} }

// Thread implements [ci.Provider]. The job's own token cannot write notes.
func (j *Job) Thread(mergeRequest int) (forge.Thread, error) {
	get := j.env.Getenv
	token := strings.TrimSpace(get("GITLAB_TOKEN"))
	if token == "" {
		return nil, ci.ErrNoToken
	}
	roots, err := systemRootsWith(get("CI_SERVER_TLS_CA_FILE"))
	if err != nil {
		j.Log(ci.Warning, "CI_SERVER_TLS_CA_FILE is not used: "+err.Error())
	}
	// A fork's pipeline runs in the fork, but its merge request is in the other project.
	return gitlab.New(gitlab.MergeRequest{
		APIURL:     get("CI_API_V4_URL"),
		Project:    cmp.Or(get("CI_MERGE_REQUEST_PROJECT_ID"), get("CI_PROJECT_ID")),
		ProjectURL: cmp.Or(get("CI_MERGE_REQUEST_PROJECT_URL"), get("CI_PROJECT_URL")),
		IID:        int64(mergeRequest),
		Roots:      roots,
	}, token)
}

// systemRootsWith adds the certificates in a file, by which the runner itself trusts GitLab. Without a file it returns nil.
func systemRootsWith(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate", file)
	}
	return roots, nil
}

// Links implements [ci.Provider].
func (j *Job) Links() comment.Links {
	get := j.env.Getenv
	links := comment.Links{Dialect: markdown.GitLab, Run: cmp.Or(get("CI_JOB_URL"), get("CI_PIPELINE_URL"))}
	if project := cmp.Or(get("CI_PROJECT_URL"), get("CI_MERGE_REQUEST_PROJECT_URL")); project != "" {
		links.Files = project + "/-/blob"
	}
	return links
}

// Print implements [ci.Provider]. The runner's only commands are control characters, which no report holds.
func (j *Job) Print(report string) {
	_, _ = io.WriteString(j.env.Stdout, report)
}

var prefixes = map[ci.Level]string{ci.Warning: "warning: ", ci.Error: "error: "}

// Log implements [ci.Provider].
func (j *Job) Log(level ci.Level, message string) {
	for line := range strings.SplitSeq(message, "\n") {
		_, _ = fmt.Fprintln(j.env.Stderr, "diffbot: "+prefixes[level]+plain.Line(line))
	}
}

// Show implements [ci.Provider]. GitLab has no place for a report but the log and the artifacts.
func (j *Job) Show(comment.Draft) error { return nil }

// Finish implements [ci.Provider].
func (j *Job) Finish(result ci.Result) error {
	switch {
	case errors.Is(result.NoComment, ci.ErrNoToken):
		j.Log(ci.Warning, "The report is in this log only. For a note, set GITLAB_TOKEN to a token with the scope api.")
	case result.NoComment != nil:
		j.Log(ci.Warning, fmt.Sprintf("The report is in this log only: %v. GITLAB_TOKEN needs the scope api and the role Reporter.",
			result.NoComment))
	}
	if result.ReportDir == "" {
		return nil
	}
	return errors.Join(
		ci.Save(filepath.Join(result.ReportDir, "report.json"), result.Report),
		ci.Save(filepath.Join(result.ReportDir, "code-quality.json"), codeQuality(result.Report)),
	)
}
