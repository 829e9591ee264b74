package gitlabci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/source/git"
)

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
