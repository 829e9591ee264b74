package gitea

import (
	"context"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/org/diffbot/comment/forge"
)

// PullRequest returns a pull request as it is now.
func (c *Client) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, err := read(ctx, c, func(api *sdk.Client) (*sdk.PullRequest, *sdk.Response, error) {
		return api.GetPullRequest(c.owner, c.name, int64(number))
	})
	if err != nil {
		return forge.PullRequest{}, err
	}
	return forge.PullRequest{Number: number, Head: branch(pull.Head), Base: branch(pull.Base)}, nil
}

// PullRequestsFrom returns the open pull requests from one owner's branch, among those updated last.
func (c *Client) PullRequestsFrom(ctx context.Context, owner, ref string) ([]forge.PullRequest, error) {
	options := sdk.ListPullRequestsOptions{ListOptions: sdk.ListOptions{PageSize: 50}, State: sdk.StateOpen, Sort: "recentupdate"}
	recent, err := read(ctx, c, func(api *sdk.Client) ([]*sdk.PullRequest, *sdk.Response, error) {
		return api.ListRepoPullRequests(c.owner, c.name, options)
	})
	var pulls []forge.PullRequest
	for _, pull := range recent {
		if head := branch(pull.Head); head.Ref == ref && strings.HasPrefix(head.Repo.FullName, owner+"/") {
			pulls = append(pulls, forge.PullRequest{Number: int(pull.Index), Head: head, Base: branch(pull.Base)})
		}
	}
	return pulls, err
}

func branch(info *sdk.PRBranchInfo) forge.Branch {
	if info == nil {
		return forge.Branch{}
	}
	b := forge.Branch{Ref: info.Ref, SHA: info.Sha}
	if info.Repository != nil {
		b.Repo = forge.Repository{FullName: info.Repository.FullName, DefaultBranch: info.Repository.DefaultBranch}
	}
	return b
}
