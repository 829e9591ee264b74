package git

import (
	"errors"
	"io/fs"
	"path"

	"github.com/org/diffbot/internal/source/tree"
)

// Lstat implements [fs.ReadLinkFS]. It gives every blob the size 0, to spare reading it.
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	if e, found := t.entries[name]; found {
		return tree.Info(name, e.mode), nil
	}
	for dir, cause := range t.unread {
		if tree.Within(name, dir) {
			return nil, &fs.PathError{Op: "lstat", Path: name, Err: cause}
		}
	}
	if _, skipped := t.skip[name]; t.disk != nil && !skipped {
		return fs.Lstat(t.disk, name)
	}
	return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrNotExist}
}

// ReadLink implements [fs.ReadLinkFS].
func (t *Tree) ReadLink(name string) (string, error) {
	if e := t.entries[name]; e.id != "" {
		target, err := t.read(name, e)
		return string(target), err
	}
	if _, err := t.Lstat(name); err != nil || t.disk == nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrNotExist}
	}
	return fs.ReadLink(t.disk, name)
}

// Open implements [fs.FS]. It does not follow symlinks.
func (t *Tree) Open(name string) (fs.File, error) {
	about, err := t.Lstat(name)
	if err != nil {
		return nil, err
	}
	e, known := t.entries[name]
	if !known {
		t.ignored.Store(name, true)
		return t.disk.Open(name)
	}
	if e.mode.IsDir() {
		return tree.File(about, nil), nil
	}
	content, err := t.read(name, e)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return tree.File(about, content), nil
}

func (t *Tree) readEntry(name, inRepo string, e entry) ([]byte, error) {
	if e.id == "" {
		content, err := tree.ReadFile(t.disk, name)
		if failed, ok := errors.AsType[*tree.Error](err); ok {
			return nil, failed.Cause
		}
		if e.filtered {
			return content, nil
		}
		return e.owner.repo.committedForm(t.ctx, inRepo, content)
	}
	if err := e.owner.partial.need(inRepo, e.id); err != nil {
		return nil, err
	}
	if e.filtered && e.owner.filters.mayRun(inRepo) {
		return e.owner.filters.smudge(t.ctx, inRepo)
	}
	return e.owner.blobs.read(e.id)
}

// ReadDir implements [fs.ReadDirFS]. A folder that Git knows lists no ignored file.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := t.Lstat(name); err != nil {
		return nil, err
	}
	if cause := t.unread[name]; cause != nil {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: cause}
	}
	if !t.Has(name) {
		return fs.ReadDir(t.disk, name)
	}
	entries := make([]fs.DirEntry, len(t.children[name]))
	for i, child := range t.children[name] {
		entries[i] = fs.FileInfoToDirEntry(tree.Info(child, t.entries[path.Join(name, child)].mode))
	}
	return entries, nil
}
