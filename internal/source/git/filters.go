package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/source/tree"
)

const lfsDriver = "lfs"

// filters knows the files that a checkout passes through a smudge filter, such as git-crypt's.
//
// A commit picks a filter only by name, and must have no say in what then runs. So a filter is not run if an
// included file defines it, since that may be a tracked one, and it runs where no tracked script is in reach.
type filters struct {
	repo *Repo
	// commit is empty for the index.
	commit string
	// drivers maps a file to the name of its filter.
	drivers  map[string]string
	runnable map[string]bool
}

// findFilters returns nil if no filter is configured.
func findFilters(ctx context.Context, repo *Repo, commit string, files []listing) (*filters, error) {
	commands := filterCommands(ctx, repo, "--includes")
	if len(commands) == 0 {
		return nil, nil
	}
	f := &filters{repo: repo, commit: commit, drivers: map[string]string{}, runnable: map[string]bool{}}
	for driver, command := range filterCommands(ctx, repo, "--no-includes") {
		// Git LFS would download from a server that the commit names.
		f.runnable[driver] = commands[driver] == command && driver != lfsDriver
	}
	var names strings.Builder
	for _, file := range files {
		names.WriteString(file.name + "\x00")
	}
	err := f.inScratch(ctx, func(scratch *Repo) error {
		out, err := scratch.pipe(ctx, strings.NewReader(names.String()), "check-attr", "--cached", "--stdin", "-z", "filter")
		for record := range slices.Chunk(strings.Split(string(out), "\x00"), 3) {
			if len(record) == 3 && commands[record[2]] != "" {
				f.drivers[record[0]] = record[2]
			}
		}
		return err
	})
	return f, err
}

// filterCommands maps each filter that can smudge to its settings.
func filterCommands(ctx context.Context, repo *Repo, includes string) map[string]string {
	// Git fails when there is none.
	settings, _ := repo.paths(ctx, "config", includes, "-z", "--get-regexp", `^filter\..*\.(smudge|process)$`)
	commands := map[string]string{}
	for _, setting := range settings {
		key, _, _ := strings.Cut(setting, "\n")
		commands[key[len("filter."):strings.LastIndex(key, ".")]] += setting + "\n"
	}
	return commands
}

func (f *filters) has(name string) bool { return f != nil && f.drivers[name] != "" }

func (f *filters) mayRun(name string) bool { return f.runnable[f.drivers[name]] }

// smudge returns a file as a checkout would write it.
func (f *filters) smudge(ctx context.Context, name string) ([]byte, error) {
	var content []byte
	err := f.inScratch(ctx, func(scratch *Repo) error {
		_, err := scratch.run(ctx, "checkout-index", "--", name)
		if err != nil {
			return err
		}
		content, err = tree.ReadFile(os.DirFS(scratch.Root), name)
		return err
	})
	return content, err
}

// inScratch calls use with an empty working tree and an index of the commit, whose own attributes then apply.
func (f *filters) inScratch(ctx context.Context, use func(*Repo) error) error {
	gitDir, err := f.repo.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "diffbot-filter-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	scratch := f.repo.with("core.hooksPath="+os.DevNull, "core.fsmonitor=false", "core.splitIndex=false", "core.sparseCheckout=false")
	scratch.Root = filepath.Join(dir, "files")
	scratch.env = append(scratch.env, "GIT_DIR="+strings.TrimSuffix(gitDir, "\n"), "GIT_WORK_TREE="+scratch.Root)
	if err := os.Mkdir(scratch.Root, 0o700); err != nil {
		return err
	}
	if f.commit != "" {
		scratch.env = append(scratch.env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
		if _, err := scratch.run(ctx, "read-tree", "--no-recurse-submodules", "--end-of-options", f.commit); err != nil {
			return err
		}
	}
	return use(scratch)
}

// HasFilters reports whether any file passes through a filter.
func (t *Tree) HasFilters() bool {
	for _, e := range t.entries {
		if e.filtered {
			return true
		}
	}
	return false
}

// Decrypted returns the text of each file that was read so far, and that a filter such as git-crypt's keeps from
// those who read the repository. It first reads the filtered files at or below some paths.
func (t *Tree) Decrypted(paths ...string) map[string]string {
	for name, e := range t.entries {
		if e.filtered && slices.ContainsFunc(paths, func(dir string) bool { return tree.Within(name, dir) }) {
			_, _ = t.read(name, e) // The build that needs the file reports the failure.
		}
	}
	texts := map[string]string{}
	for name, text := range t.decrypted.Range {
		texts[name.(string)] = text.(string)
	}
	return texts
}

// read returns a file as a checkout has it, and remembers what only a filter reveals.
func (t *Tree) read(name string, e entry) ([]byte, error) {
	inRepo := strings.TrimPrefix(name, e.owner.dir+"/")
	content, err := t.readEntry(name, inRepo, e)
	// Git LFS stores a file elsewhere, for the same readers.
	if err == nil && e.filtered && e.owner.filters.drivers[inRepo] != lfsDriver {
		t.decrypted.Store(name, string(content))
	}
	return content, err
}
