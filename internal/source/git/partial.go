package git

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/diffbot/internal/source/tree"
)

// After this many fetches, each for one folder, the next takes all that is missing.
const narrowFetches = 2

// manifestExtensions mark the files that the search for deployers reads anyway.
var manifestExtensions = []string{".yaml", ".yml", ".json", ".gitattributes"}

// A partialClone fetches missing blobs in batches. Left to itself, Git would fetch each on its own.
type partialClone struct {
	ctx            context.Context
	repo           *Repo
	remote, commit string
	files          []listing

	mu      sync.Mutex
	missing map[string]bool
	fetches int
	failure error
}

// newPartialClone returns nil for a repository that has all its blobs.
func newPartialClone(ctx context.Context, repo *Repo, commit string, files []listing) *partialClone {
	// Git fails when there is none.
	out, _ := repo.run(ctx, "config", "--name-only", "--get-regexp", `^remote\..*\.promisor$`, "true")
	key, _, _ := strings.Cut(out, "\n")
	if key == "" {
		return nil
	}
	remote := strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".promisor")
	return &partialClone{ctx: ctx, repo: repo, remote: remote, commit: commit, files: files}
}

// need makes sure that a file's blob is there.
func (p *partialClone) need(name, id string) error {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure == nil && (p.missing == nil || p.missing[id]) {
		// Another tree may have fetched it since.
		p.missing, p.failure = p.findMissing()
	}
	if p.failure == nil && p.missing[id] {
		p.failure = p.fetchAround(name)
	}
	if p.missing == nil || p.missing[id] {
		return fmt.Errorf("its content was %w, as this partial clone lacks it and cannot fetch it: %w", ErrUnread, p.failure)
	}
	return nil
}

func (p *partialClone) findMissing() (map[string]bool, error) {
	out, err := p.repo.run(p.ctx, "rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", "--end-of-options", p.commit)
	if err != nil {
		return nil, err
	}
	missing := map[string]bool{}
	for field := range strings.FieldsSeq(out) {
		if id, found := strings.CutPrefix(field, "?"); found {
			missing[id] = true
		}
	}
	return missing, nil
}

// fetchAround fetches a file with those that are likely to be read next.
func (p *partialClone) fetchAround(name string) error {
	var ids []string
	for _, file := range p.files {
		likely := tree.Within(file.name, path.Dir(name)) || slices.Contains(manifestExtensions, path.Ext(file.name))
		if p.missing[file.id] && (likely || p.fetches >= narrowFetches) {
			ids = append(ids, file.id)
		}
	}
	p.fetches++
	slog.DebugContext(p.ctx, "fetching what the partial clone lacks", "for", name, "files", len(ids))
	args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"}
	args = append(args, "--filter=blob:none", "--stdin", "--end-of-options", p.remote)
	_, err := p.repo.with("fetch.negotiationAlgorithm=noop").pipe(p.ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), args...)
	if err != nil {
		return err
	}
	for _, id := range ids {
		delete(p.missing, id)
	}
	return nil
}
