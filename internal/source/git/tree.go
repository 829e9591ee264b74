package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/tree"
)

// The modes that Git gives to what is no regular file.
const (
	symlinkMode   = "120000"
	submoduleMode = "160000"
)

// ErrUnread is the cause of a failed read in a folder that [Tree.Unread] lists, or of a file whose content the clone lacks.
var ErrUnread = errors.New("not read")

// A Tree is a commit, or the working tree, as a file system. It is safe for concurrent use.
type Tree struct {
	// ctx bounds the Git processes that reads start, since a file system's methods take none.
	ctx  context.Context
	repo *Repo

	entries  map[string]entry
	children map[string][]string
	// unread maps a folder whose files are unknown to the reason.
	unread  map[string]error
	readers []*blobReader

	// disk, if set, serves the files that Git ignores. skip are the paths that it must not serve.
	disk fs.FS
	skip map[string]entry
	// ignored holds the paths that were read from there.
	ignored sync.Map
	// decrypted holds the text of each filtered file that was read.
	decrypted sync.Map
	// private holds those of each such file's values that plain, the text of the other manifests, lacks.
	private   once.Map[string, secret.Private]
	plain     string
	readPlain sync.Once
}

// An entry is a folder, a file with the blob id, or without one a file on disk.
type entry struct {
	mode fs.FileMode
	id   string
	// filtered means that the blob is not what a checkout holds.
	filtered bool
	owner    *owner
}

// An owner is the repository that a file belongs to: the top one or a submodule.
type owner struct {
	repo *Repo
	// dir is its path in the tree.
	dir     string
	blobs   *blobReader
	partial *partialClone
	filters *filters
}

// A listing is a file as ls-tree or ls-files gives it.
type listing struct{ mode, id, name string }

// Tree returns the files of a commit, with those of its submodules. Close it after use.
func (r *Repo) Tree(ctx context.Context, commit string) (*Tree, error) {
	t := newTree(ctx, r)
	if err := t.addCommit(r, commit, "."); err != nil {
		return nil, err
	}
	t.index()
	return t.Tree, nil
}

// A treeBuilder lists the files of a tree that is not in use yet.
type treeBuilder struct{ *Tree }

func newTree(ctx context.Context, repo *Repo) treeBuilder {
	return treeBuilder{&Tree{ctx: ctx, repo: repo, entries: map[string]entry{}, unread: map[string]error{}}}
}

func (t treeBuilder) addCommit(repo *Repo, commit, dir string) error {
	lines, err := repo.paths(t.ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	if err != nil {
		return err
	}
	files := parseListings(lines, 2)
	from := t.newOwner(repo, dir, commit, files)
	from.filters, err = findFilters(t.ctx, repo, commit, files)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.mode != submoduleMode {
			t.addBlob(from, file)
			continue
		}
		full := path.Join(dir, file.name)
		submodule, err := repo.submoduleAt(t.ctx, file.name, file.id)
		if err == nil {
			err = t.addCommit(submodule, file.id, full)
		}
		t.addSubmodule(full, err)
	}
	return nil
}

// parseListings reads lines that start with a mode, have an ID in the given column, and end in a tab and a path.
func parseListings(lines []string, idColumn int) []listing {
	files := make([]listing, 0, len(lines))
	for _, line := range lines {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fs.ValidPath(name) {
			files = append(files, listing{fields[0], fields[idColumn], name})
		}
	}
	return files
}

func (t treeBuilder) newOwner(repo *Repo, dir, commit string, files []listing) *owner {
	blobs := &blobReader{ctx: t.ctx, repo: repo}
	t.readers = append(t.readers, blobs)
	return &owner{repo: repo, dir: dir, blobs: blobs, partial: newPartialClone(t.ctx, repo, commit, files)}
}

func (t treeBuilder) addBlob(from *owner, file listing) {
	added := entry{id: file.id, owner: from}
	if file.mode == symlinkMode {
		added.mode = fs.ModeSymlink
	} else {
		added.filtered = from.filters.has(file.name)
	}
	t.entries[path.Join(from.dir, file.name)] = added
}

func (t treeBuilder) addSubmodule(dir string, failure error) {
	t.entries[dir] = entry{mode: fs.ModeDir}
	if failure != nil {
		t.unread[dir] = fmt.Errorf("the submodule %s was %w: %w", dir, ErrUnread, failure)
	}
}

// index adds the folders, which Git only implies.
func (t treeBuilder) index() {
	t.children = tree.Folders(slices.Collect(maps.Keys(t.entries)))
	for dir := range t.children {
		t.entries[dir] = entry{mode: fs.ModeDir}
	}
}

// Has reports whether Git knows a path in this tree.
func (t *Tree) Has(name string) bool {
	_, found := t.entries[name]
	return found
}

// Unread returns the folders of the submodules that could not be read. Listing one fails, as does any read below it.
func (t *Tree) Unread() []string { return slices.Sorted(maps.Keys(t.unread)) }

// Ignored returns the files that were read although Git ignores them.
func (t *Tree) Ignored() []string {
	var names []string
	for name := range t.ignored.Range {
		names = append(names, name.(string))
	}
	slices.Sort(names)
	return names
}

// Close stops the processes that read blobs, also for a working tree that was made from this one.
func (t *Tree) Close() {
	for _, reader := range t.readers {
		reader.close()
	}
}
