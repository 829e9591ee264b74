package tree

import (
	"errors"
	"io/fs"
)

// Exists reports whether something is at a path, be it one that cannot be read.
func Exists(fsys fs.FS, name string) bool {
	_, _, err := Resolve(fsys, name, nil)
	return !errors.Is(err, ErrMissing)
}
