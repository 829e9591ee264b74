package git

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/secret"
)

// Private returns the short values of the [Tree.Decrypted] files that the readers of the repository cannot see elsewhere.
func (t *Tree) Private() secret.Private {
	var all secret.Private
	for name, text := range t.Decrypted() {
		all = append(all, t.private.Value(name, func() secret.Private { return secret.PrivateIn(text, t.plainText) })...)
	}
	return all.With(nil)
}

// plainText returns all manifests that pass through no filter, in lower case.
func (t *Tree) plainText() string {
	t.readPlain.Do(func() {
		var all strings.Builder
		for name, e := range t.entries {
			if e.filtered || e.mode&fs.ModeType != 0 || !slices.Contains(manifestExtensions, path.Ext(name)) {
				continue
			}
			content, _ := t.read(name, e) // Without a file, only more is hidden.
			all.WriteString(strings.ToLower(string(content)) + "\n")
		}
		t.plain = all.String()
	})
	return t.plain
}
