package helmfile

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// locate returns the path in the repository of one that a file in a folder names.
func locate(dir, name string) (string, error) {
	if err := unknownIn(name); err != nil {
		return "", err
	}
	joined := path.Join(dir, name)
	isRemote := strings.Contains(name, "://") || strings.Contains(name, "::")
	if isRemote || path.IsAbs(name) || !fs.ValidPath(joined) {
		// A URL may hold a login, so it is not quoted.
		return "", fmt.Errorf("a file in %s names one outside the repository", path.Clean(dir)+"/")
	}
	return joined, nil
}

// A fileReader reads the repository, and records what it has read.
type fileReader struct {
	fsys fs.FS
	// opened are the files that have been asked for, in order.
	opened []string
}

// glob returns the files that a pattern matches, or else the pattern as a path.
func (f *fileReader) glob(dir, pattern string) ([]string, error) {
	name, err := locate(dir, pattern)
	if err != nil {
		return nil, err
	}
	if matches, _ := fs.Glob(f.fsys, name); len(matches) > 0 {
		return matches, nil
	}
	return []string{name}, nil
}

func (f *fileReader) record(name string) { f.opened = append(f.opened, name) }

func (f *fileReader) open(name string) (string, error) {
	f.record(name)
	content, err := fs.ReadFile(f.fsys, name)
	if err != nil {
		return "", unknownError(name + " is missing or cannot be read")
	}
	return string(content), nil
}

func (f *fileReader) exists(name string) bool {
	_, err := fs.Stat(f.fsys, name)
	return err == nil
}

// pathWord matches what may be a path, and the start of a template or a pattern that goes on with it.
var pathWord = regexp.MustCompile(`([\w./-]*[./][\w./-]*)(\{\{|[*%]|` + markerPrefix + `)?`)

// mentioned returns some files, and the paths that they may name.
func mentioned(files fs.FS, names ...string) []string {
	var paths []string
	for _, name := range names {
		content, _ := fs.ReadFile(files, name)
		paths = append(paths, name)
		paths = append(paths, pathsIn(path.Dir(name), string(content))...)
	}
	return paths
}

// pathsIn returns the paths that a text may name. Of one that is known only in part, it returns the folder.
func pathsIn(dir, text string) []string {
	var paths []string
	for _, match := range pathWord.FindAllStringSubmatch(text, -1) {
		word, _, hasMarker := strings.Cut(match[1], markerPrefix)
		isPartial := match[2] != "" || hasMarker
		if isPartial {
			word, _ = path.Split(word)
		}
		if name, err := locate(dir, word); err == nil && strings.Trim(word, "./") != "" {
			paths = append(paths, name)
		}
	}
	return paths
}

// digestFiles adds the files at or below some paths to a digest, and lists them.
func digestFiles(files fs.FS, start string, paths []string) (sum string, names []string) {
	sum = start
	for _, top := range sets.List(sets.New(paths...)) {
		// A path that is missing adds nothing, which tells it from one that is there.
		_ = fs.WalkDir(files, top, func(name string, found fs.DirEntry, err error) error {
			if err == nil && !found.IsDir() {
				content, _ := fs.ReadFile(files, name)
				sum = digest(sum, name, content)
				names = append(names, name)
			}
			return nil
		})
	}
	return sum, names
}

func digest(parts ...any) string {
	encoded, err := json.Marshal(parts)
	if err != nil {
		// YAML allows keys and numbers that JSON does not.
		encoded = fmt.Append(nil, parts...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
