package input

import (
	"slices"

	"github.com/org/diffbot/internal/source/git"
)

// Decrypted returns, by their paths, the versions of the files that the builds have read so far,
// and that Git holds only as ciphertext.
func (c Change) Decrypted() map[string][]string {
	if c.checkout == nil {
		return nil
	}
	c.checkout.mu.Lock()
	defer c.checkout.mu.Unlock()
	versions := map[string][]string{}
	// A working tree is not among the opened commits.
	for _, files := range append([]*git.Tree{c.checkout.head}, c.checkout.opened...) {
		for name, text := range files.Decrypted() {
			if !slices.Contains(versions[name], text) {
				versions[name] = append(versions[name], text)
			}
		}
	}
	return versions
}
