package files

import (
	"bytes"
	"maps"
	"slices"
)

// OpensFiles reports whether a chart's folder has a template, or a value that may be one, which uses Helm's .Files.
func (r *Revision) OpensFiles(dir string) bool {
	return r.opensFiles.Value(dir, func() bool {
		return slices.ContainsFunc(Below(r.FS, dir), func(name string) bool {
			return bytes.Contains(r.Summary(name).Text, []byte(".Files"))
		})
	})
}

// Without returns the change as if some files stayed as they were, for comparing inputs.
func (c *Change) Without(isLeftOut func(name string) bool) *Change {
	rest := &Change{Base: c.Base, Head: c.Head, Paths: maps.Clone(c.Paths), folders: c.folders}
	maps.DeleteFunc(rest.Paths, func(name string, _ bool) bool { return isLeftOut(name) })
	return rest
}
