package files

import (
	"bytes"
	"io/fs"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
)

// WithoutCRDs returns a revision's files with empty lines in place of each CRD.
func WithoutCRDs(r *Revision) fs.FS { return crdFilter{r.FS, r} }

type crdFilter struct {
	fs.FS
	rev *Revision
}

func (w crdFilter) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(w.FS, name) }

func (w crdFilter) ReadLink(name string) (string, error) { return fs.ReadLink(w.FS, name) }

func (w crdFilter) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(w.FS, name) }

func (w crdFilter) Open(name string) (fs.File, error) {
	if !IsYAML(name) || len(w.rev.Summary(name).CRDGroups) == 0 {
		return w.FS.Open(name)
	}
	var kept []byte
	lines := 0
	for first, document := range manifest.Documents(w.rev.Summary(name).Text) {
		if held := typesIn(document); len(held) == 1 && held[0].GroupKind() == manifest.CRD {
			continue
		}
		if first > 1 {
			kept = append(kept, bytes.Repeat([]byte("\n"), max(0, first-2-lines))...)
			kept = append(kept, "---\n"...)
		}
		kept = append(kept, document...)
		lines = first - 1 + bytes.Count(document, []byte("\n"))
	}
	return tree.File(tree.Info(name, 0), kept), nil
}
