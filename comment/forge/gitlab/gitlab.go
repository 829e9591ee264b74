// Package gitlab is the notes of a merge request as a [forge.Thread], through GitLab's own client.
package gitlab

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/markdown"
)

// A MergeRequest says where a note goes.
type MergeRequest struct {
	// APIURL ends in /api/v4.
	APIURL string
	// Project is the ID or path of the project that is merged into, and ProjectURL its address on the web.
	Project, ProjectURL string
	IID                 int64
	// Roots are the certificate authorities to trust, or nil for the system's.
	Roots *x509.CertPool
}

type thread struct {
	MergeRequest
	api *gl.Client
}

// New returns the notes of a merge request. The token needs the scope api.
func New(request MergeRequest, token string) (forge.Thread, error) {
	endpoint, err := url.Parse(request.APIURL)
	if err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("GitLab's API address %q is not a URL", request.APIURL)
	}
	// The client's own retries would send a POST again that may have landed.
	api, err := gl.NewClient(token, gl.WithBaseURL(request.APIURL), gl.WithoutRetries(), gl.WithUserAgent("diffbot"),
		gl.WithHTTPClient(forge.HTTPClient(request.Roots, gl.AccessTokenHeaderName, token, endpoint)))
	if err != nil {
		return nil, err
	}
	return thread{request, api}, nil
}

func (t thread) Dialect() markdown.Dialect { return markdown.GitLab }

func (t thread) Head(ctx context.Context) (string, error) {
	request, err := t.get(ctx)
	if err != nil {
		return "", err
	}
	return request.SHA, nil
}

func (t thread) get(ctx context.Context) (*gl.MergeRequest, error) {
	return forge.Retry(ctx, func() (*gl.MergeRequest, error) {
		request, response, err := t.api.MergeRequests.GetMergeRequest(t.Project, t.IID, nil, gl.WithContext(ctx))
		return request, classify(response, err)
	})
}

func (t thread) Find(ctx context.Context, matches func(body string) bool) (*forge.Comment, error) {
	var self *gl.User
	for note, err := range t.notes(ctx) {
		if err != nil {
			return nil, err
		}
		if note.System || !matches(note.Body) {
			continue
		}
		if self == nil {
			self, err = t.user(ctx)
		}
		if err != nil {
			return nil, err
		}
		if note.Author.ID == self.ID {
			return &forge.Comment{ID: note.ID, Body: note.Body, URL: t.noteURL(note.ID)}, nil
		}
	}
	return nil, nil
}

// notes gives the oldest first, so that a note that is added meanwhile moves no other to another page.
func (t thread) notes(ctx context.Context) iter.Seq2[*gl.Note, error] {
	options := &gl.ListMergeRequestNotesOptions{ListOptions: gl.ListOptions{Page: 1, PerPage: 100}, OrderBy: new("created_at"), Sort: new("asc")}
	// GitLab drops the notes that a user may not see after paging, so a short page need not be the last.
	return gl.Scan2(func(page gl.PaginationOptionFunc) (notes []*gl.Note, response *gl.Response, err error) {
		notes, err = forge.Retry(ctx, func() ([]*gl.Note, error) {
			notes, response, err = t.api.Notes.ListMergeRequestNotes(t.Project, t.IID, options, gl.WithContext(ctx), page)
			return notes, classify(response, err)
		})
		return notes, response, err
	})
}

func (t thread) user(ctx context.Context) (*gl.User, error) {
	return forge.Retry(ctx, func() (*gl.User, error) {
		user, response, err := t.api.Users.CurrentUser(gl.WithContext(ctx))
		return user, classify(response, err)
	})
}

func (t thread) Create(ctx context.Context, body string) (string, error) {
	options := &gl.CreateMergeRequestNoteOptions{Body: &body}
	note, response, err := t.api.Notes.CreateMergeRequestNote(t.Project, t.IID, options, gl.WithContext(ctx))
	if err != nil {
		return "", classify(response, err)
	}
	return t.noteURL(note.ID), nil
}

func (t thread) Edit(ctx context.Context, id int64, body string) (string, error) {
	options := &gl.UpdateMergeRequestNoteOptions{Body: &body}
	_, response, err := t.api.Notes.UpdateMergeRequestNote(t.Project, t.IID, id, options, gl.WithContext(ctx))
	if err != nil {
		return "", classify(response, err)
	}
	return t.noteURL(id), nil
}

func (t thread) noteURL(id int64) string {
	return fmt.Sprintf("%s/-/merge_requests/%d#note_%d", t.ProjectURL, t.IID, id)
}

func classify(response *gl.Response, err error) error {
	if err == nil {
		return nil
	}
	if response == nil {
		return forge.NewError("GitLab", nil, err.Error())
	}
	call := forge.NewError("GitLab", response.Response, err.Error())
	if refusal, ok := errors.AsType[*gl.ErrorResponse](err); ok {
		call.Message = cmp.Or(refusal.Message, http.StatusText(call.Status))
	}
	invalid := call.Status == http.StatusBadRequest || call.Status == http.StatusUnprocessableEntity
	switch {
	case invalid && strings.Contains(call.Message, "too long"):
		call.Cause = forge.TooLong
	case call.Cause == forge.Forbidden && strings.Contains(call.Message, "insufficient_scope"):
		call.Cause = forge.NoPermission
	}
	return call
}
