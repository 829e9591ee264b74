package input

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/git"
	"github.com/org/diffbot/internal/source/tree"
)

const stdinName = "-"

// A Comparison is one target that is made of paths, with no repository to search around them.
type Comparison struct {
	Parts []Part
	// Kubectl means that it is given by -f or -k, so that no deployer among its objects is followed.
	Kubectl bool
	// Namespace, if set, is the only one that an object may name.
	Namespace string
}

// A Part is one path of a comparison. A side is nil where there is nothing.
type Part struct {
	// Name is how the report shows it.
	Name       string
	Base, Head *Place
}

// A Place is a path in the files that a build of it may read.
type Place struct {
	Files  fs.FS
	Source deployer.Source
	// Top, if set, is the working folder's path in Files, from which the report shows paths.
	Top string
}

// A location is a path on disk, or a stream that was read into memory.
type location struct {
	Place
	shown        string
	inRepository bool
	streamed     bool
}

// openPaths compares paths on disk with --base-dir, or with nothing but the cluster.
func openPaths(ctx context.Context, options Options, download Downloader) (Change, error) {
	c := Change{options: options}
	var parts []Part
	for i, given := range options.expandGlobs() {
		head, err := options.locate(ctx, given, download)
		if err == nil && i == 0 {
			c.Config, err = config.Load(options.configHome(head))
		}
		part := Part{Name: head.shown, Head: &head.Place}
		if err == nil && options.BaseDir != "" {
			part.Base, err = options.locateBase(ctx, head)
		}
		if err != nil {
			return c, err
		}
		parts = append(parts, part)
	}
	if options.Prune && options.BaseDir == "" {
		c.Report.Warn(finding.PruneNeedsBase.Code, finding.PruneNeedsBase.Wording)
	}
	c.Comparisons = options.comparisons(parts)
	return c, nil
}

// comparisons makes one of all that -f or -k names, and else one of each path.
func (o Options) comparisons(parts []Part) []Comparison {
	if o.likeKubectl() {
		return []Comparison{{Parts: parts, Kubectl: true, Namespace: o.Namespace}}
	}
	var each []Comparison
	for _, part := range parts {
		each = append(each, Comparison{Parts: []Part{part}})
	}
	return each
}

// source says how a named path is built.
func (o Options) source(path string) deployer.Source {
	source := deployer.Source{Path: path}
	source.Directory.Recurse = o.Recursive || len(o.Files) == 0
	source.Directory.DotFiles = len(o.Files) > 0
	if o.Kustomization != "" {
		source.Format = deployer.FormatKustomize
	}
	return source
}

// expandGlobs returns the named paths. As in kubectl, a -f that names no file may be a pattern.
func (o Options) expandGlobs() []string {
	if len(o.Files) == 0 || o.BaseDir != "" {
		return o.named()
	}
	var expanded []string
	for _, given := range o.Files {
		_, err := os.Lstat(o.absolute(given))
		matches, _ := filepath.Glob(o.absolute(given))
		if err == nil || len(matches) == 0 || given == stdinName {
			expanded = append(expanded, given)
			continue
		}
		for _, match := range matches {
			expanded = append(expanded, strings.TrimPrefix(match, o.absolute(".")+"/"))
		}
	}
	return expanded
}

// locateBase takes a missing base for a mistyped path: unlike a revision, the user chose it.
func (o Options) locateBase(ctx context.Context, head location) (*Place, error) {
	base, err := o.locate(ctx, o.BaseDir, nil)
	if err != nil {
		return nil, err
	}
	if _, _, err := tree.Resolve(base.Files, base.Source.Path, nil); err != nil {
		return nil, fmt.Errorf("--base-dir %s: %w", o.BaseDir, errors.Unwrap(err))
	}
	headIsFile := !head.streamed && tree.Exists(head.Files, head.Source.Path) && !tree.IsDir(head.Files, head.Source.Path)
	if !headIsFile || !tree.IsDir(base.Files, base.Source.Path) {
		return &base.Place, nil
	}
	// A file is compared with its namesake in the folder.
	base.Source.Path = filepath.Join(base.Source.Path, filepath.Base(head.Source.Path))
	if !tree.Exists(base.Files, base.Source.Path) {
		return nil, nil
	}
	return &base.Place, nil
}

// absolute resolves the symlinks in the working folder only: those in a given path may be a stranger's.
func (o Options) absolute(given string) string {
	dir, err := filepath.Abs(o.Dir)
	if err != nil {
		dir = o.Dir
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

func (o Options) locate(ctx context.Context, given string, download Downloader) (location, error) {
	absolute := o.absolute(given)
	info, err := os.Stat(absolute)
	isPipe := err == nil && info.Mode()&fs.ModeNamedPipe != 0 && filepath.IsAbs(given)
	isURL := strings.HasPrefix(given, "http://") || strings.HasPrefix(given, "https://")
	switch {
	case isURL && len(o.Files) > 0 && download != nil:
		content, err := download(ctx, given)
		return inMemory(secret.DropCredentials(given), content, err)
	case given == stdinName:
		content, err := tree.ReadAll(o.Stdin)
		return inMemory("stdin", content, err)
	case isPipe:
		content, err := readPipe(given)
		return inMemory("stdin", content, err)
	}
	if top := repositoryTop(ctx, o.absolute("."), absolute); top != "" {
		name, err := filepath.Rel(top, absolute)
		return location{Place: Place{Files: os.DirFS(top), Source: o.source(name)}, shown: name, inRepository: true}, err
	}
	name, err := filepath.Rel("/", absolute)
	place := Place{Files: tree.Host(), Source: o.source(name), Top: filepath.Join(".", o.absolute("."))}
	return location{Place: place, shown: filepath.Clean(given)}, err
}

// readPipe reads such as a shell's <(...).
func readPipe(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return tree.ReadAll(file)
}

func inMemory(shown string, content []byte, err error) (location, error) {
	if err != nil {
		return location{}, fmt.Errorf("reading %s: %w", shown, err)
	}
	file, _, _ := strings.Cut(filepath.Base(shown), "?")
	place := Place{Files: fstest.MapFS{file: {Data: content}}, Source: deployer.Source{Path: file}}
	return location{Place: place, shown: shown, streamed: true}, nil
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

func (o Options) configHome(at location) fs.FS {
	if at.inRepository {
		return at.Files
	}
	return os.DirFS(o.absolute("."))
}
