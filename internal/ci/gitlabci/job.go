// Package gitlabci is the [ci.Provider] for GitLab CI.
//
// The report goes to the log, to a note on the merge request if GITLAB_TOKEN is set, and to files that the
// job can keep as artifacts.
package gitlabci

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/forge/gitlab"
	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/source/git"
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

const pageFile = "report.html"

// PageURL implements [ci.Provider]. Only the job's definition knows which folder it keeps, so it says so in a variable.
func (j *Job) PageURL(reportDir string) string {
	job, kept := j.env.Getenv("CI_JOB_URL"), j.env.Getenv("DIFFBOT_ARTIFACT_DIR")
	isKept := reportDir != "" && kept != "" && filepath.Clean(reportDir) == filepath.Clean(kept)
	if job == "" || !isKept {
		return ""
	}
	return job + "/artifacts/file/" + filepath.Join(kept, pageFile)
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
		ci.SavePage(filepath.Join(result.ReportDir, pageFile), result.Report),
		ci.Save(filepath.Join(result.ReportDir, "code-quality.json"), codeQuality(result.Report)),
	)
}

// Event implements [ci.Provider].
func (j *Job) Event(context.Context) (ci.Event, error) {
	get := j.env.Getenv
	commit := get("CI_COMMIT_SHA")
	if commit == "" {
		return ci.Event{}, errors.New("CI_COMMIT_SHA is not set: outside a pipeline, use diffbot diff")
	}
	iid := get("CI_MERGE_REQUEST_IID")
	if iid == "" {
		return ci.Event{Head: commit, Base: ci.CommitOrNone(get("CI_COMMIT_BEFORE_SHA")), BaseBranch: get("CI_DEFAULT_BRANCH")}, nil
	}
	number, err := strconv.Atoi(iid)
	if err != nil || number <= 0 {
		return ci.Event{}, fmt.Errorf("CI_MERGE_REQUEST_IID is %q, which is not the number of a merge request", iid)
	}
	source := get("CI_MERGE_REQUEST_SOURCE_PROJECT_ID")
	return ci.Event{
		PullRequest: number,
		Head:        cmp.Or(get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"), commit),
		Base:        get("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
		BaseBranch:  get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
		Fork:        source == "" || source != get("CI_MERGE_REQUEST_PROJECT_ID"),
		// Manifests name the project that is merged into, and a fork's checkout does not know it.
		Aliases: strings.Fields(get("CI_MERGE_REQUEST_PROJECT_URL")),
	}, nil
}

// Commits implements [ci.Provider].
func (j *Job) Commits(ctx context.Context, event ci.Event) (ci.Commits, error) {
	get := j.env.Getenv
	repo, err := git.Open(ctx, cmp.Or(get("CI_PROJECT_DIR"), "."))
	if errors.Is(err, git.ErrNoRepository) {
		return ci.Commits{}, fmt.Errorf("%w: the job needs a checkout, so GIT_STRATEGY must be fetch or clone", err)
	}
	if err != nil {
		return ci.Commits{}, err
	}
	origin := git.Fetcher{Repo: repo, ServerURL: get("CI_SERVER_URL"), User: "gitlab-ci-token", Token: get("CI_JOB_TOKEN")}
	if event.PullRequest == 0 {
		return ci.Pushed(ctx, origin, event)
	}
	// A merged result or a merge train builds on this commit. The diff's base would add other people's changes.
	if target := get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"); target != "" && get("CI_MERGE_REQUEST_EVENT_TYPE") != "detached" {
		return ci.Between(ctx, origin, target, get("CI_COMMIT_SHA"))
	}
	return j.detached(ctx, origin, event)
}

// detached compares the source branch with the commit that it branched from.
func (j *Job) detached(ctx context.Context, origin git.Fetcher, event ci.Event) (ci.Commits, error) {
	get := j.env.Getenv
	target := origin
	if project := get("CI_MERGE_REQUEST_PROJECT_URL"); project != "" && get("CI_PROJECT_ID") != get("CI_MERGE_REQUEST_PROJECT_ID") {
		target.Remote = project + ".git" // origin is the fork, whose branch of that name is another
	}
	if event.Base == "" { // GitLab has no diff for the commit
		return ci.SinceBranching(ctx, target, event)
	}
	commits, err := ci.Between(ctx, origin, event.Base, event.Head)
	if err != nil {
		return commits, err
	}
	tip, err := target.Ref(ctx, "refs/heads/"+event.BaseBranch)
	if err != nil {
		j.Log(ci.Warning, "The target branch cannot be fetched, so the configuration is read where the source branch left it: "+err.Error())
		return commits, nil
	}
	commits.BaseTip = tip
	return commits, nil
}
