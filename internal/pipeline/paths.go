package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/git"
	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/tree"
	"github.com/org/diffbot/render"
)

const stdinName = "-"

// A location is a path on disk, as a path in the tree that a build of it may read.
type location struct {
	fsys fs.FS
	path string
	// top is the repository that holds it, or "".
	top string
	// shown is its name in the report.
	shown string
}

// pathUnits compares paths on disk with --base-dir, or with nothing but the cluster.
func (r *run) pathUnits(ctx context.Context) ([]*unit, error) {
	var units []*unit
	var names []string
	var sources []source
	for i, given := range r.named() {
		at, err := r.locate(ctx, given)
		if err == nil && i == 0 {
			r.config, err = config.Load(r.configHome(at))
		}
		if err != nil {
			return nil, err
		}
		u := &unit{Target: diff.Target{Name: at.shown, Path: at.shown}, head: r.diskSource(at)}
		if u.read = func(name string) ([]byte, error) { return os.ReadFile(r.shownToDisk(at, name)) }; r.BaseDir != "" {
			if err := r.addBaseDir(ctx, u, at); err != nil {
				return nil, err
			}
		}
		if r.Kustomization != "" && tree.IsDir(at.fsys, at.path) && kustomize.Find(at.fsys, at.path) == "" {
			u.head = failing(at.shown, "-k needs a folder with a kustomization.yaml")
		}
		units, names, sources = append(units, u), append(names, at.shown), append(sources, u.head)
	}
	if len(r.Files) > 1 {
		units[0].Name, units[0].head = strings.Join(names, ", "), joined(sources)
		units = units[:1]
	}
	return units, nil
}

// addBaseDir takes a missing side for a mistyped path: unlike a revision, the user chose both.
func (r *run) addBaseDir(ctx context.Context, u *unit, head location) error {
	base, err := r.locate(ctx, r.BaseDir)
	if err != nil {
		return err
	}
	if _, _, err := tree.Resolve(base.fsys, base.path, nil); err != nil {
		return fmt.Errorf("--base-dir %s: %w", r.BaseDir, errors.Unwrap(err))
	}
	// A file is compared with its namesake in the folder.
	if tree.IsDir(base.fsys, base.path) && !tree.IsDir(head.fsys, head.path) && existing(head.fsys, head.path) != nil && r.named()[0] != stdinName {
		base.path = filepath.Join(base.path, filepath.Base(head.path))
		if existing(base.fsys, base.path) == nil {
			return nil
		}
	}
	u.base = r.diskSource(base)
	return nil
}

// absolute resolves the symlinks in the working folder only: those in a given path may be a stranger's.
func (r *run) absolute(given string) string {
	dir, err := filepath.Abs(r.Dir)
	if err != nil {
		dir = r.Dir
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		resolved = dir
	}
	if !filepath.IsAbs(given) {
		return filepath.Join(resolved, given)
	}
	if inside, err := filepath.Rel(dir, given); err == nil && filepath.IsLocal(inside) {
		return filepath.Join(resolved, inside)
	}
	return filepath.Clean(given)
}

func (r *run) locate(ctx context.Context, given string) (location, error) {
	absolute := r.absolute(given)
	if info, err := os.Stat(absolute); given == stdinName || err == nil && info.Mode()&fs.ModeNamedPipe != 0 && filepath.IsAbs(given) {
		return r.stream(given)
	}
	if top := repositoryTop(ctx, r.absolute("."), absolute); top != "" {
		name, err := filepath.Rel(top, absolute)
		return location{os.DirFS(top), name, top, name}, err
	}
	name, err := filepath.Rel("/", absolute)
	return location{tree.Host(), name, "", filepath.Clean(given)}, err
}

// repositoryTop returns the top of the repository that a path lies in, or "". The working folder's
// repository goes first, so that a symlink in it cannot lead to another.
func repositoryTop(ctx context.Context, workingDir, absolute string) string {
	for _, dir := range []string{workingDir, absolute, filepath.Dir(absolute)} {
		if repo, err := git.Open(ctx, dir); err == nil && tree.Within(absolute, repo.Root) {
			return repo.Root
		}
	}
	return ""
}

// stream reads standard input or a pipe, such as a shell's <(...), into memory.
func (r *run) stream(given string) (location, error) {
	reader := r.Stdin
	if given != stdinName {
		file, err := os.Open(given)
		if err != nil {
			return location{}, err
		}
		defer func() { _ = file.Close() }()
		reader = file
	}
	content, err := tree.ReadAll(reader)
	if err != nil {
		return location{}, fmt.Errorf("reading %s: %w", given, err)
	}
	return location{fsys: fstest.MapFS{"stdin": {Data: content}}, path: "stdin", shown: "stdin"}, nil
}

func (r *run) configHome(at location) fs.FS {
	if at.top != "" {
		return at.fsys
	}
	return os.DirFS(r.absolute("."))
}

func (r *run) diskSource(at location) source {
	return func(ctx context.Context) (render.Result, error) {
		result, err := r.buildAs(ctx, at.fsys, discover.Root{Path: at.path}, at.shown)
		if errors.Is(err, fs.ErrNotExist) {
			return result, &render.Error{File: at.shown, Message: tree.ErrMissing.Error()}
		}
		if at.top != "" || at.shown == "stdin" {
			return result, err
		}
		// Outside a repository, paths are shown from the working folder.
		here := strings.TrimPrefix(r.absolute("."), "/") + "/"
		show := func(name string) string {
			if relative, found := strings.CutPrefix(name+"/", here); found {
				return filepath.Clean(relative)
			}
			return "/" + name
		}
		for i, name := range result.Manifests {
			result.Manifests[i] = show(name)
		}
		if fault := (*render.Error)(nil); errors.As(err, &fault) && here != "/" {
			fault.File, fault.Message = show(fault.File), strings.ReplaceAll(fault.Message, here, "")
		}
		return result, err
	}
}

// shownToDisk returns where a file that the report names is on disk.
func (r *run) shownToDisk(at location, name string) string {
	if at.top != "" {
		return filepath.Join(at.top, name)
	}
	return r.absolute(name)
}
