package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Working returns the working tree at root as a commit of it would be, given the paths in which it differs from t.
//
// Files that are not edited come from Git's index, so that neither line endings nor a sparse checkout are a change.
// From now on both trees see the files that Git ignores, which a build may need.
func (t *Tree) Working(root string, changed []string) *Tree {
	working := newTree(t.ctx, t.repo)
	working.disk = os.DirFS(root)
	if err := working.addCheckout(t.repo, "."); err != nil {
		working.unread["."] = fmt.Errorf("the working tree was %w: %w", ErrUnread, err)
	}
	working.index()
	t.readers = append(t.readers, working.readers...)
	t.disk = working.disk

	// What only one side has is missing from the other, even if an ignored file keeps its folder on disk.
	working.skip = t.entries
	t.skip = working.entries
	edited := sets.New(changed...)
	for name, e := range t.entries {
		// The checkout has run the filter already, even one that diffbot would not.
		same := working.entries[name]
		filteredOnDisk := same.filtered && same.id == ""
		if e.filtered && filteredOnDisk && !edited.Has(name) {
			t.entries[name] = same
		}
	}
	return working.Tree
}

func (t treeBuilder) addCheckout(repo *Repo, dir string) error {
	lines, err := repo.paths(t.ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	edited, err := repo.paths(t.ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	files := parseListings(lines, 1)
	from := t.newOwner(repo, dir, "HEAD", files)
	from.filters, err = findFilters(t.ctx, repo, "", files)
	if err != nil {
		return err
	}
	submodules := map[string]bool{}
	for _, file := range files {
		full := path.Join(dir, file.name)
		if file.mode == submoduleMode {
			submodules[file.name] = true
			submodule, err := repo.submodule(file.name)
			if err == nil {
				err = t.addCheckout(submodule, full)
			}
			t.addSubmodule(full, err)
			continue
		}
		t.addBlob(from, file)
		if t.entries[full].filtered {
			t.addFromDisk(from, file.name)
		}
	}
	for _, name := range edited {
		if submodules[name] {
			continue
		}
		delete(t.entries, path.Join(dir, name))
		t.addFromDisk(from, name)
		if strings.HasSuffix(name, "/") { // Git does not look into a repository that is no submodule.
			nested := &Repo{program: program{Root: path.Join(repo.Root, name)}}
			t.addSubmodule(path.Join(dir, name), t.addCheckout(nested, path.Join(dir, name)))
		}
	}
	return nil
}

func (t treeBuilder) addFromDisk(from *owner, name string) {
	full := path.Join(from.dir, name)
	if info, err := fs.Lstat(t.disk, full); err == nil && !info.IsDir() {
		t.entries[full] = entry{mode: info.Mode().Type(), filtered: from.filters.has(name), owner: from}
	}
}

// committedForm returns a file of the working tree with the line endings that a commit would give it.
func (r *Repo) committedForm(ctx context.Context, name string, content []byte) ([]byte, error) {
	if !bytes.Contains(content, []byte("\r\n")) {
		return content, nil
	}
	// Unless told that a file is text, Git leaves it alone once it is stored with CRLF.
	state, err := r.run(ctx, "ls-files", "--eol", "--", name)
	if err != nil {
		return nil, err
	}
	state, _, _ = strings.Cut(state, "\t")
	storedWithCRLF := strings.HasPrefix(state, "i/crlf") || strings.HasPrefix(state, "i/mixed")
	declaredText := strings.Contains(state, "attr/text ") || strings.HasSuffix(state, "attr/text")
	if storedWithCRLF && !declaredText {
		return content, nil
	}
	committed, err := r.pipe(ctx, bytes.NewReader(content), "hash-object", "--stdin", "--path="+name)
	if err != nil {
		return nil, err
	}
	converted := bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	expected, err := r.pipe(ctx, bytes.NewReader(converted), "hash-object", "--stdin", "--no-filters")
	if bytes.Equal(committed, expected) {
		return converted, err
	}
	return content, err
}
