package tree

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"time"
)

// Info describes a file that is not on disk. Its size is unknown and given as 0.
func Info(name string, mode fs.FileMode) fs.FileInfo { return info{path.Base(name), mode} }

// File returns an open file with the given content.
func File(about fs.FileInfo, content []byte) fs.File { return file{bytes.NewReader(content), about} }

type file struct {
	io.Reader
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
