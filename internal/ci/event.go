package ci

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/org/diffbot/internal/forge/github"
)

// An event is the parts of any event's payload that diffbot reads.
type event struct {
	Number      int                 `json:"number"`
	PullRequest *github.PullRequest `json:"pull_request"`
	Repository  github.Repository   `json:"repository"`
	Ref         string              `json:"ref"`
	Before      string              `json:"before"`
	After       string              `json:"after"`
	HeadCommit  struct {
		ID string `json:"id"`
	} `json:"head_commit"`
	Issue struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
	} `json:"merge_group"`
	WorkflowRun workflowRun `json:"workflow_run"`
}

type workflowRun struct {
	HeadSHA        string               `json:"head_sha"`
	HeadBranch     string               `json:"head_branch"`
	HeadRepository github.Repository    `json:"head_repository"`
	PullRequests   []github.PullRequest `json:"pull_requests"`
}

// A subject is what an event is about: a pull request, or else a range of commits.
type subject struct {
	pull github.PullRequest
	// base is empty for a new branch, which is compared with defaultBranch.
	base, head, defaultBranch string
	fork                      bool
}

func (j *job) event() (event, error) {
	var e event
	path := j.Getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return e, errors.New("GITHUB_EVENT_PATH is not set: outside GitHub Actions, use diffbot diff")
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return e, fmt.Errorf("cannot read the event: %w", err)
	}
	if e.PullRequest != nil && e.PullRequest.Number == 0 {
		e.PullRequest.Number = e.Number
	}
	return e, nil
}

func (j *job) subject(ctx context.Context) (subject, error) {
	e, err := j.event()
	if err != nil {
		return subject{}, err
	}
	var pull github.PullRequest
	switch name := j.Getenv("GITHUB_EVENT_NAME"); {
	case e.PullRequest != nil:
		if pull, err = j.completed(ctx, *e.PullRequest); err != nil {
			return subject{pull: *e.PullRequest}, err // the comment can still tell of it
		}
	case name == "issue_comment" && e.Issue.PullRequest != nil:
		pull, err = j.pullRequest(ctx, e.Issue.Number)
	case name == "workflow_run":
		pull, err = j.pullRequestOf(ctx, e.WorkflowRun)
	case name == "merge_group":
		group := e.MergeGroup
		return subject{base: group.BaseSHA, head: group.HeadSHA, fork: j.queuedFromFork(ctx, group.HeadRef)}, nil
	case name == "push":
		return pushed(e)
	default:
		err = fmt.Errorf("this %s event is about no pull request, merge group or push, so there are no two commits to compare", name)
	}
	if err == nil && pull.Number <= 0 {
		err = errors.New("the event does not give the pull request's number")
	}
	if err != nil {
		return subject{}, err
	}
	return subject{pull: pull, fork: j.fromFork(pull)}, nil
}

// pushed reads a push, where a commit of all zeros means that the branch did not exist.
func pushed(e event) (subject, error) {
	s := subject{head: e.After, defaultBranch: e.Repository.DefaultBranch}
	if strings.Trim(e.After, "0") == "" {
		return s, errors.New("this push leaves no commit to compare")
	}
	if strings.HasPrefix(e.Ref, "refs/tags/") { // After may be the ID of an annotated tag
		s.head = cmp.Or(e.HeadCommit.ID, e.After)
	}
	if strings.Trim(e.Before, "0") != "" {
		s.base = e.Before
	}
	return s, nil
}

func (j *job) fromFork(pull github.PullRequest) bool {
	return pull.Head.Repo.FullName == "" || !strings.EqualFold(pull.Head.Repo.FullName, j.repository())
}

var queueBranch = regexp.MustCompile(`/pr-(\d+)-[0-9a-f]+$`)

// queuedFromFork looks up the pull request that a merge queue's branch is named after.
func (j *job) queuedFromFork(ctx context.Context, ref string) bool {
	match := queueBranch.FindStringSubmatch(ref)
	if match == nil {
		return true
	}
	number, _ := strconv.Atoi(match[1])
	pull, err := j.pullRequest(ctx, number)
	return err != nil || j.fromFork(pull)
}
