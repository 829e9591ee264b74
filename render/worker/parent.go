package worker

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"sync"

	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
)

// A Parent is a job's line to the [Access] that it was given. It asks each question once, so the
// content that it returns is shared and must not be changed.
type Parent struct {
	mu      sync.Mutex
	in      *gob.Decoder
	out     *gob.Encoder
	replies map[request]reply
}

// Tree returns one of the access's trees.
func (p *Parent) Tree(index int) Tree { return Tree{p, index} }

// Mount has the parent fetch a set of files.
func (p *Parent) Mount(ref fetch.Ref) (Tree, error) {
	answer, err := p.ask(request{Operation: mount, Ref: ref})
	if err != nil {
		return Tree{}, err
	}
	return Tree{p, answer.Tree}, nil
}

// Download has the parent fetch one file.
func (p *Parent) Download(url string) ([]byte, error) {
	answer, err := p.ask(request{Operation: download, Path: url})
	return answer.Content, err
}

func (p *Parent) ask(r request) (reply, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	answer, found := p.replies[r]
	if !found {
		answer = p.exchange(r)
		p.replies[r] = answer
	}
	return answer, answer.err()
}

// exchange ends the worker if its parent is gone.
func (p *Parent) exchange(r request) reply {
	var answer reply
	if p.out.Encode(message{Request: &r}) != nil || p.in.Decode(&answer) != nil {
		os.Exit(1)
	}
	return answer
}

// transport hands a library's download to the parent.
type transport struct{ parent *Parent }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	content, err := t.parent.Download(r.URL.String())
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(content)), Request: r}, nil
}

// A Tree is one of the parent's file systems. The parent follows symlinks, by the rules of package
// tree, so only ReadDir shows one.
type Tree struct {
	parent *Parent
	index  int
}

// Index tells the trees of a job apart.
func (t Tree) Index() int { return t.index }

// Resolve follows the symlinks in a path, and returns the real one. Its error is a [*tree.Error].
func (t Tree) Resolve(name string) (resolved string, isDir bool, err error) {
	answer, err := t.parent.ask(request{Operation: resolve, Tree: t.index, Path: name})
	if err != nil {
		return "", false, &tree.Error{Path: name, Cause: err}
	}
	return answer.Path, answer.Mode.IsDir(), nil
}

// Content returns what a file holds, which must not be changed. Its error is a [*tree.Error].
func (t Tree) Content(name string) ([]byte, error) {
	answer, err := t.parent.ask(request{Operation: readFile, Tree: t.index, Path: name})
	if err != nil {
		return nil, &tree.Error{Path: name, Cause: err}
	}
	return answer.Content, nil
}

// Parsed returns what the parent makes of a file, so that jobs need not each parse it. It is empty if the parent declines.
func (t Tree) Parsed(name string) []byte {
	answer, _ := t.parent.ask(request{Operation: parse, Tree: t.index, Path: name})
	return answer.Content
}

// Stat implements [fs.StatFS].
func (t Tree) Stat(name string) (fs.FileInfo, error) {
	answer, err := t.ask(resolve, name)
	if err != nil {
		return nil, err
	}
	return tree.Info(name, answer.Mode), nil
}

// Open implements [fs.FS].
func (t Tree) Open(name string) (fs.File, error) {
	info, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return tree.File(info, nil), nil
	}
	answer, err := t.ask(readFile, name)
	if err != nil {
		return nil, err
	}
	return tree.File(info, answer.Content), nil
}

// ReadDir implements [fs.ReadDirFS].
func (t Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	answer, err := t.ask(readDir, name)
	entries := make([]fs.DirEntry, len(answer.Entries))
	for i, e := range answer.Entries {
		entries[i] = fs.FileInfoToDirEntry(tree.Info(e.Name, e.Mode))
	}
	return entries, err
}

// ask returns errors as package fs expects them.
func (t Tree) ask(op operation, name string) (reply, error) {
	answer, err := t.parent.ask(request{Operation: op, Tree: t.index, Path: name})
	if errors.Is(err, tree.ErrMissing) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return reply{}, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return answer, nil
}
