package github

import (
	"context"
	"fmt"
	"net/url"

	gh "github.com/google/go-github/v60/github"

	"github.com/org/diffbot/comment/forge"
)

func (t thread) Labels(ctx context.Context) ([]string, error) {
	pull, err := get[gh.PullRequest](ctx, t.Client, fmt.Sprintf("pulls/%d", t.number))
	var names []string
	for _, label := range pull.Labels {
		names = append(names, label.GetName())
	}
	return names, err
}

func (t thread) AddLabel(ctx context.Context, name string) error {
	_, err := forge.Retry(ctx, func() ([]*gh.Label, error) {
		labels, response, err := t.api().Issues.AddLabelsToIssue(ctx, t.owner, t.name, t.number, []string{name})
		return labels, classify(response, err)
	})
	return err
}

func (t thread) RemoveLabel(ctx context.Context, name string) error {
	_, err := forge.Retry(ctx, func() (*gh.Response, error) {
		response, err := t.api().Issues.RemoveLabelForIssue(ctx, t.owner, t.name, t.number, url.PathEscape(name))
		return response, classify(response, err)
	})
	if forge.CauseOf(err) == forge.NotFound { // an earlier try landed, or someone else removed it
		return nil
	}
	return err
}
