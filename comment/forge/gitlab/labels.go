package gitlab

import (
	"context"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/org/diffbot/comment/forge"
)

func (t thread) Labels(ctx context.Context) ([]string, error) {
	request, err := t.get(ctx)
	if err != nil {
		return nil, err
	}
	return request.Labels, nil
}

func (t thread) AddLabel(ctx context.Context, name string) error {
	return t.update(ctx, &gl.UpdateMergeRequestOptions{AddLabels: &gl.LabelOptions{name}})
}

func (t thread) RemoveLabel(ctx context.Context, name string) error {
	return t.update(ctx, &gl.UpdateMergeRequestOptions{RemoveLabels: &gl.LabelOptions{name}})
}

func (t thread) update(ctx context.Context, options *gl.UpdateMergeRequestOptions) error {
	_, err := forge.Retry(ctx, func() (*gl.MergeRequest, error) {
		request, response, err := t.api.MergeRequests.UpdateMergeRequest(t.Project, t.IID, options, gl.WithContext(ctx))
		return request, classify(response, err)
	})
	return err
}
