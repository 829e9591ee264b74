package tree

import (
	"bytes"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
)

// Folders maps each folder that some paths imply, "." included, to the sorted names in it.
func Folders(paths []string) map[string][]string {
	folders := map[string][]string{".": nil}
	listed := map[string]bool{".": true}
	for _, name := range paths {
		for ; !listed[name]; name = path.Dir(name) {
			listed[name] = true
			folders[path.Dir(name)] = append(folders[path.Dir(name)], path.Base(name))
		}
	}
	for _, names := range folders {
		slices.Sort(names)
	}
	return folders
}

// Memory returns regular files, given by their clean paths, as a file system.
func Memory(files map[string][]byte) fs.FS {
	return memory{files, Folders(slices.Collect(maps.Keys(files)))}
}

type memory struct {
	files   map[string][]byte
	folders map[string][]string
}

func (m memory) Stat(name string) (fs.FileInfo, error) {
	if _, found := m.folders[name]; found {
		return Info(name, fs.ModeDir), nil
	}
	if _, found := m.files[name]; found {
		return Info(name, 0), nil
	}
	return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
}

func (m memory) Open(name string) (fs.File, error) {
	about, err := m.Stat(name)
	if err != nil {
		return nil, err
	}
	return File(about, m.files[name]), nil
}

func (m memory) ReadDir(name string) ([]fs.DirEntry, error) {
	names, found := m.folders[name]
	if !found {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrNotExist}
	}
	entries := make([]fs.DirEntry, len(names))
	for i, child := range names {
		about, _ := m.Stat(path.Join(name, child))
		entries[i] = fs.FileInfoToDirEntry(about)
	}
	return entries, nil
}

// Info describes a file that is not on disk. Its size is unknown and given as 0.
func Info(name string, mode fs.FileMode) fs.FileInfo { return info{path.Base(name), mode} }

// File returns an open file with the given content.
func File(about fs.FileInfo, content []byte) fs.File { return file{bytes.NewReader(content), about} }

type file struct {
	*bytes.Reader
	about fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.about, nil }
func (file) Close() error                 { return nil }

type info struct {
	name string
	mode fs.FileMode
}

func (i info) Name() string      { return i.name }
func (i info) Mode() fs.FileMode { return i.mode }
func (i info) IsDir() bool       { return i.mode.IsDir() }
func (info) Size() int64         { return 0 }
func (info) ModTime() time.Time  { return time.Time{} }
func (info) Sys() any            { return nil }
