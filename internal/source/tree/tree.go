// Package tree reads a file system that a stranger wrote, without leaving it.
//
// Every read of a manifest goes through [Resolve], which follows symlinks itself and refuses
// whatever lies outside the tree or inside .git, where a checkout's token is kept.
package tree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// MaxFileSize is the size of the largest file that is read.
const MaxFileSize = 64 << 20

const maxLinks = 40

// The causes of a refused read.
var (
	ErrOutside  = errors.New("it is outside the repository")
	ErrGitDir   = errors.New("it is inside .git")
	ErrLoop     = errors.New("its symlinks form a loop")
	ErrNotFile  = errors.New("it is not a regular file")
	ErrMissing  = errors.New("no such file or folder")
	ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)
)

type host struct{ fs.ReadLinkFS }

// Host returns the whole disk, for paths that are in no repository. Absolute symlinks work in it.
func Host() fs.FS { return host{os.DirFS("/").(fs.ReadLinkFS)} }

// Resolve follows the symlinks in a path. It returns the real path and what is there,
// and calls visit, if given, with each link on the way.
func Resolve(fsys fs.FS, name string, visit func(link string)) (string, fs.FileInfo, error) {
	refuse := func(cause error) (string, fs.FileInfo, error) { return "", nil, &Error{name, cause} }
	if path.IsAbs(name) {
		return refuse(ErrOutside)
	}
	resolved, pending, links := ".", strings.Split(name, "/"), 0
	var info fs.FileInfo
	for len(pending) > 0 {
		next := path.Join(resolved, pending[0])
		if next == ".." {
			return refuse(ErrOutside)
		}
		if strings.EqualFold(pending[0], ".git") {
			return refuse(ErrGitDir)
		}
		pending = pending[1:]
		var err error
		info, err = fs.Lstat(fsys, next)
		if err != nil {
			return refuse(cause(err))
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		if visit != nil {
			visit(next)
		}
		target, err := fs.ReadLink(fsys, next)
		_, onHost := fsys.(host)
		switch links++; {
		case err != nil:
			return refuse(cause(err))
		case links > maxLinks:
			return refuse(ErrLoop)
		case path.IsAbs(target) && !onHost:
			return refuse(ErrOutside)
		case path.IsAbs(target):
			resolved = "."
		}
		pending = append(strings.Split(target, "/"), pending...)
	}
	return resolved, info, nil
}

// ReadFile returns the content of a regular file.
func ReadFile(fsys fs.FS, name string) ([]byte, error) {
	resolved, info, err := Resolve(fsys, name, nil)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &Error{name, ErrNotFile}
	}
	file, err := fsys.Open(resolved)
	if err != nil {
		return nil, &Error{name, cause(err)}
	}
	defer func() { _ = file.Close() }()
	content, err := ReadAll(file)
	if err != nil {
		return nil, &Error{name, cause(err)}
	}
	return content, nil
}

// ReadAll reads up to [MaxFileSize].
func ReadAll(reader io.Reader) ([]byte, error) {
	// A buffer that grows would take twice the memory.
	if held, inMemory := reader.(file); inMemory && held.Len() <= MaxFileSize {
		content := make([]byte, held.Len())
		_, err := io.ReadFull(held, content)
		return content, err
	}
	content, err := io.ReadAll(io.LimitReader(reader, MaxFileSize+1))
	if len(content) > MaxFileSize {
		return nil, ErrTooLarge
	}
	return content, err
}

// ReadDir returns the entries of a folder, in order and without .git.
func ReadDir(fsys fs.FS, name string) ([]fs.DirEntry, error) {
	resolved, _, err := Resolve(fsys, name, nil)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(fsys, resolved)
	if err != nil {
		return nil, &Error{name, cause(err)}
	}
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), ".git") }), nil
}

// Exists reports whether something is at a path, be it one that cannot be read.
func Exists(fsys fs.FS, name string) bool {
	_, _, err := Resolve(fsys, name, nil)
	return !errors.Is(err, ErrMissing)
}

// IsDir reports whether a path leads to a folder.
func IsDir(fsys fs.FS, name string) bool {
	_, info, err := Resolve(fsys, name, nil)
	return err == nil && info.IsDir()
}

// Within reports whether name is dir or lies below it.
func Within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// An Error is a path that could not be read.
type Error struct {
	Path  string
	Cause error
}

func (e *Error) Error() string { return "cannot read " + e.Path + ": " + e.Cause.Error() }
func (e *Error) Unwrap() error { return e.Cause }

func cause(err error) error {
	var pathError *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return ErrMissing
	case errors.As(err, &pathError):
		return pathError.Err
	}
	return err
}
