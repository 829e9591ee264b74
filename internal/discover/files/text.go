package files

import (
	"bytes"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/render/kustomize"
)

// Mentioning returns the manifests, kustomizations and values files that hold a name, and the folders above them.
func (r *Revision) Mentioning(word string) map[string]bool {
	found, _ := r.mentions.Get(word, func() (map[string]bool, error) {
		found := map[string]bool{}
		for _, name := range r.Files() {
			readable := (IsYAML(name) || kustomize.IsFile(name)) && name != config.FileName
			if readable && len(r.Summary(name).CRDGroups) == 0 && HasName(r.Summary(name).Text, word) {
				for _, at := range append(kustomize.Parents(name), name) {
					found[at] = true
				}
			}
		}
		return found, nil
	})
	return found
}

// HasName finds a long text anywhere, as in a name with a prefix, and a short one only as a whole word.
func HasName(text []byte, name string) bool {
	const long = 6
	if len(name) >= long {
		return bytes.Contains(text, []byte(name))
	}
	return HasWord(text, name)
}

// HasWord takes a dash for a part of a word, as it is of a name.
func HasWord(text []byte, word string) bool {
	inName := func(at int) bool {
		if at < 0 || at >= len(text) {
			return false
		}
		c := text[at]
		return c == '-' || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	for from := 0; word != ""; from++ {
		i := bytes.Index(text[from:], []byte(word))
		if i < 0 {
			break
		}
		from += i
		if !inName(from-1) && !inName(from+len(word)) {
			return true
		}
	}
	return false
}
