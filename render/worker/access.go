package worker

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
)

// Access is all that a job can reach. Its functions are called one at a time, and may be nil.
type Access struct {
	// Trees are what [Parent.Tree] returns, by index.
	Trees []fs.FS
	// ExpectedFiles is about how many files the job will read, or 0 if that is unknown.
	ExpectedFiles int
	// Mount answers [Parent.Mount].
	Mount func(ctx context.Context, ref fetch.Ref) (fs.FS, error)
	// Download answers [Parent.Download], and any request through net/http's default transport.
	Download func(ctx context.Context, url string) ([]byte, error)
	// Parse answers [Tree.Parsed] from the file's content. Its answer must depend on nothing else.
	Parse func(content []byte) []byte
	// Failed is told of each request that fails, since only the text of its error reaches the job.
	Failed func(error)

	// Cache, if set, keeps the results of a task that is [Task.Cached]. Private is asked after the job,
	// and reports whether anything that it could read took a login.
	Cache   *fetch.Cache
	Private func() bool
}

var errNoAccess = errors.New("nothing may be fetched here")

// A server answers the requests of one job. What the job mounts is added to its trees.
type server struct {
	Access
	// memo, if set, records each reply.
	memo *memo
}

func newServer(access *Access) *server {
	if access == nil {
		return &server{}
	}
	s := &server{Access: *access}
	s.Trees = slices.Clone(s.Trees)
	return s
}

func (s *server) answer(ctx context.Context, r request) reply {
	answer, err := s.do(ctx, r)
	if err != nil {
		answer = errorReply(err)
	}
	if err != nil && s.Failed != nil {
		s.Failed(err)
	}
	if s.memo != nil {
		s.memo.record(r, answer)
	}
	return answer
}

func (s *server) do(ctx context.Context, r request) (reply, error) {
	switch {
	case r.Operation == mount && s.Mount != nil:
		files, err := s.Mount(ctx, r.Ref)
		if err != nil {
			return reply{}, err
		}
		s.Trees = append(s.Trees, files)
		return reply{Tree: len(s.Trees) - 1}, nil
	case r.Operation == download && s.Download != nil:
		content, err := s.Download(ctx, r.Path)
		return reply{Content: content}, err
	case r.Operation == mount || r.Operation == download:
		return reply{}, errNoAccess
	case r.Tree < 0 || r.Tree >= len(s.Trees):
		return reply{}, tree.ErrOutside
	case r.Operation == parse:
		return s.parse(r)
	}
	return read(s.Trees[r.Tree], r)
}

func (s *server) parse(r request) (reply, error) {
	if s.Parse == nil {
		return reply{}, nil
	}
	content, err := tree.ReadFile(s.Trees[r.Tree], r.Path)
	if err != nil {
		return reply{}, err
	}
	return reply{Content: s.Parse(content)}, nil
}

func read(files fs.FS, r request) (reply, error) {
	switch r.Operation {
	case readFile:
		content, err := tree.ReadFile(files, r.Path)
		return reply{Content: content}, err
	case readDir:
		found, err := tree.ReadDir(files, r.Path)
		entries := make([]entry, len(found))
		for i, e := range found {
			entries[i] = entry{e.Name(), e.Type()}
		}
		return reply{Entries: entries}, err
	}
	resolved, info, err := tree.Resolve(files, r.Path, nil)
	if err != nil {
		return reply{}, err
	}
	return reply{Path: resolved, Mode: info.Mode()}, nil
}
