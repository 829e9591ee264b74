package gitea

import (
	"context"
	"errors"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/org/diffbot/comment/forge"
)

// labelColor is the grey that GitHub gives a new label. Gitea has no default.
const labelColor = "#ededed"

func (t thread) Labels(ctx context.Context) ([]string, error) {
	labels, err := t.labels(ctx)
	var names []string
	for _, label := range labels {
		names = append(names, label.Name)
	}
	return names, err
}

// labels reads a list that has no pages.
func (t thread) labels(ctx context.Context) ([]*sdk.Label, error) {
	return read(ctx, t.Client, func(api *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
		return api.GetIssueLabels(t.owner, t.name, int64(t.number), sdk.ListLabelsOptions{})
	})
}

func (t thread) AddLabel(ctx context.Context, name string) error {
	// Each try looks for the label anew, because Gitea would create a second of the same name.
	label, err := forge.Retry(ctx, func() (*sdk.Label, error) { return t.findOrCreateLabel(ctx, name) })
	if err != nil {
		return err
	}
	_, err = read(ctx, t.Client, func(api *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
		return api.AddIssueLabels(t.owner, t.name, int64(t.number), sdk.IssueLabelsOption{Labels: []int64{label.ID}})
	})
	return err
}

func (c *Client) findOrCreateLabel(ctx context.Context, name string) (*sdk.Label, error) {
	for page := 1; ; page++ {
		options := sdk.ListLabelsOptions{ListOptions: sdk.ListOptions{Page: page, PageSize: 50}}
		labels, err := read(ctx, c, func(api *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
			return api.ListRepoLabels(c.owner, c.name, options)
		})
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(labels, func(label *sdk.Label) bool { return label.Name == name }); i >= 0 {
			return labels[i], nil
		}
		if len(labels) == 0 {
			break
		}
	}
	return call(ctx, c, func(api *sdk.Client) (*sdk.Label, *sdk.Response, error) {
		return api.CreateLabel(c.owner, c.name, sdk.CreateLabelOption{Name: name, Color: labelColor})
	})
}

func (t thread) RemoveLabel(ctx context.Context, name string) error {
	_, err := forge.Retry(ctx, func() (struct{}, error) { return struct{}{}, t.removeLabel(ctx, name) })
	return err
}

func (t thread) removeLabel(ctx context.Context, name string) error {
	labels, err := t.labels(ctx)
	if err != nil {
		return err
	}
	others := []int64{}
	var unwanted int64
	for _, label := range labels {
		if label.Name == name && unwanted == 0 {
			unwanted = label.ID
		} else {
			others = append(others, label.ID)
		}
	}
	if unwanted == 0 {
		return nil
	}
	_, err = call(ctx, t.Client, func(api *sdk.Client) (struct{}, *sdk.Response, error) {
		response, err := api.DeleteIssueLabel(t.owner, t.name, int64(t.number), unwanted)
		return struct{}{}, response, err
	})
	if refusal, ok := errors.AsType[*forge.Error](err); !ok || refusal.Status != http.StatusInternalServerError {
		return err
	}
	// Gitea 1.25 answers so to a job's own token, which may still replace the whole list.
	// That comes second, because it would undo an edit that someone made since the list was read.
	_, err = call(ctx, t.Client, func(api *sdk.Client) ([]*sdk.Label, *sdk.Response, error) {
		return api.ReplaceIssueLabels(t.owner, t.name, int64(t.number), sdk.IssueLabelsOption{Labels: others})
	})
	return err
}
