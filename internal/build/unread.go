package build

import (
	"errors"
	"io/fs"
	"sync/atomic"

	"github.com/org/diffbot/internal/git"
)

// An unreadWatch notes whether a build reaches into a submodule that was not read.
type unreadWatch struct {
	fs.FS
	hit atomic.Pointer[error]
}

// watchUnread returns files unchanged, and no watch, if all their submodules were read.
func watchUnread(files fs.FS) (fs.FS, *unreadWatch) {
	if commit, ok := files.(*git.Tree); !ok || len(commit.Unread()) == 0 {
		return files, nil
	}
	watch := &unreadWatch{FS: files}
	return watch, watch
}

// cause returns why a read failed, or nil.
func (w *unreadWatch) cause() error {
	if w == nil || w.hit.Load() == nil {
		return nil
	}
	return *w.hit.Load()
}

func (w *unreadWatch) note(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, git.ErrUnread) {
		w.hit.CompareAndSwap(nil, &failed.Err)
	}
	return err
}

func (w *unreadWatch) Lstat(name string) (fs.FileInfo, error) {
	info, err := fs.Lstat(w.FS, name)
	return info, w.note(err)
}

func (w *unreadWatch) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return entries, w.note(err)
}

func (w *unreadWatch) ReadLink(name string) (string, error) { return fs.ReadLink(w.FS, name) }
