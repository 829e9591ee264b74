package kustomize

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/worker"
)

// top starts the name of the folder at which kustomize sees each tree.
const top = "/diffbot/tree-"

// A place is a path in one of the parent's trees. Tree 0 is the job's own.
type place struct {
	tree int
	name string
}

func (p place) dir() place { return place{p.tree, path.Dir(p.name)} }

// join leaves an absolute path as it is, for the tree to refuse.
func (p place) join(entry string) place {
	if path.IsAbs(entry) {
		return place{p.tree, entry}
	}
	return place{p.tree, path.Join(p.name, entry)}
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.tree, other.tree), cmp.Compare(p.name, other.name))
}

// virtual returns the absolute path at which kustomize sees a place.
func (p place) virtual() string { return path.Join(top+strconv.Itoa(p.tree), p.name) }

func (p place) origin(line int) manifest.Origin {
	if p.tree != 0 {
		return manifest.Origin{}
	}
	return manifest.Origin{File: p.name, Line: line}
}

// trees are the files of one build.
type trees struct {
	parent *worker.Parent
	// remotes holds the URL of each remote base, by its tree.
	remotes map[int]string
	// added holds the files that are made up during the build.
	added map[place][]byte
}

// locate is the inverse of [place.virtual].
func (t trees) locate(virtual string) (place, error) {
	rest, inside := strings.CutPrefix(path.Clean(virtual), top)
	number, name, _ := strings.Cut(rest, "/")
	index, err := strconv.Atoi(number)
	isMounted := err == nil && (index == 0 || t.remotes[index] != "")
	if !inside || !isMounted {
		return place{}, &tree.Error{Path: virtual, Cause: tree.ErrOutside}
	}
	return place{index, path.Clean(name)}, nil
}

// resolve follows symlinks, and says whether a folder is there.
func (t trees) resolve(p place) (resolved place, isDir bool, err error) {
	if _, found := t.added[p]; found {
		return p, false, nil
	}
	name, isDir, err := t.parent.Tree(p.tree).Resolve(p.name)
	return place{p.tree, name}, isDir, err
}

// follow resolves an entry of the kustomization in a folder.
func (t trees) follow(dir place, entry string) (resolved place, isDir bool, err error) {
	// The way to a remote base leads through the top folder, outside every tree.
	mounted, err := t.locate(path.Join(dir.virtual(), entry))
	if err == nil && mounted.tree != dir.tree && mounted.tree != 0 {
		return t.resolve(mounted)
	}
	return t.resolve(dir.join(entry))
}

func (t trees) read(p place) ([]byte, error) {
	if content, found := t.added[p]; found {
		return content, nil
	}
	return t.parent.Tree(p.tree).Content(p.name)
}

// lineOf returns the first line of a file that holds a text, or 0.
func (t trees) lineOf(file place, text string) int {
	content, _ := t.read(file)
	before, _, found := bytes.Cut(manifest.UTF8(content), []byte(text))
	if !found {
		return 0
	}
	return 1 + bytes.Count(before, []byte("\n"))
}

// A disk is the file system that kustomize builds on. A build only calls the methods below.
type disk struct {
	filesys.FileSystem
	trees trees
	// served holds what kustomize reads in place of a file, and shard what it reads in place of that, by virtual path.
	served map[place][]byte
	shard  map[string][]byte
}

func (d disk) CleanedAbs(virtual string) (filesys.ConfirmedDir, string, error) {
	p, err := d.trees.locate(virtual)
	if err != nil {
		return "", "", err
	}
	resolved, isDir, err := d.trees.resolve(p)
	switch {
	case err != nil:
		return "", "", err
	case isDir:
		return filesys.ConfirmedDir(resolved.virtual()), "", nil
	case IsFile(p.name) && tree.Within(resolved.name, p.dir().name):
		// It has to keep its name, by which ReadFile knows it, even if it is a symlink.
		resolved = p
	}
	return filesys.ConfirmedDir(resolved.dir().virtual()), path.Base(resolved.name), nil
}

func (d disk) ReadFile(virtual string) ([]byte, error) {
	p, err := d.trees.locate(virtual)
	if err != nil {
		return nil, err
	}
	if _, found := d.served[p]; !found {
		p, _, err = d.trees.resolve(p)
		if err != nil {
			return nil, err
		}
	}
	if content, found := d.shard[p.virtual()]; found {
		return content, nil
	}
	if content, found := d.served[p]; found {
		return content, nil
	}
	return d.trees.read(p)
}

func (d disk) IsDir(virtual string) bool {
	_, file, err := d.CleanedAbs(virtual)
	return err == nil && file == ""
}

func (d disk) Exists(virtual string) bool {
	_, _, err := d.CleanedAbs(virtual)
	return err == nil
}

func (disk) RemoveAll(string) error { return errors.ErrUnsupported }
