package render

import (
	"maps"
	"slices"

	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/git"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/helm"
)

func (r Request) mayHaveSecretValues() bool {
	files, inGit := r.Files.(*git.Tree)
	return inGit && files.HasFilters() || r.Source.Chart != nil && len(r.Source.Chart.SecretValues) > 0
}

// hasDecrypted reports whether a file that a filter such as git-crypt's reveals has been read so far.
func (r Request) hasDecrypted() bool {
	files, inGit := r.Files.(*git.Tree)
	return inGit && len(files.Decrypted()) > 0
}

// decrypted returns the values that may reach a chart from files that a filter such as git-crypt's reveals.
// The source's own files are at or below the paths that own returns.
func (r Request) decrypted(own func() []string) helm.Decrypted {
	var found helm.Decrypted
	files, inGit := r.Files.(*git.Tree)
	if !inGit || !files.HasFilters() {
		return found
	}
	paths := own()
	texts := files.Decrypted(paths...)
	found.Private = files.Private()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		settings := secret.SettingsIn(texts[name])
		if slices.ContainsFunc(paths, func(dir string) bool { return tree.Within(name, dir) }) {
			found.Own = append(found.Own, settings...)
		} else {
			found.Other = append(found.Other, settings...)
		}
	}
	return found
}
