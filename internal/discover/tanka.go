package discover

import (
	"bytes"
	"path"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/kustomize"
)

// tankaEnvironments returns those that are not among the inputs of a target.
func tankaEnvironments(r *files.Revision, read *files.Inputs) []outsideApp {
	var apps []outsideApp
	for _, name := range r.Files() {
		if path.Base(name) != "main.jsonnet" || read.Reads(name) || examplePath.MatchString(name) {
			continue
		}
		dir := path.Dir(name)
		root, inProject := tankaRoot(r, name)
		declares := func(file string) bool { return bytes.Contains(r.Summary(file).Text, []byte("tanka.dev/")) }
		// An inline environment often gets its kind from a library.
		isInline := inProject && tree.Within(dir, path.Join(root, "environments"))
		if isInline || declares(name) || declares(path.Join(dir, "spec.json")) {
			apps = append(apps, tankaEnvironment(r, root, dir))
		}
	}
	return apps
}

// tankaRoot returns the top of the project that a file is in, or else that of the repository.
func tankaRoot(r *files.Revision, name string) (string, bool) {
	for _, marker := range []string{"tkrc.yaml", "jsonnetfile.json"} {
		for _, dir := range slices.Backward(kustomize.Parents(name)) {
			if tree.Exists(r.FS, path.Join(dir, marker)) {
				return dir, true
			}
		}
	}
	return ".", false
}

func tankaEnvironment(r *files.Revision, root, dir string) outsideApp {
	libraries := []string{dir, path.Join(root, "lib"), path.Join(dir, "vendor"), path.Join(root, "vendor")}
	source := deployer.Source{Path: dir, Format: deployer.FormatDirectory}
	source.Directory.Jsonnet = &deployer.Jsonnet{Libraries: libraries}
	imported := r.InputsOf(source)
	return outsideApp{name: "the Tanka environment " + dir, reads: func(name string) bool {
		// These pin the libraries and the charts, which are often not committed.
		pins := slices.Contains([]string{"jsonnetfile.lock.json", "chartfile.yaml"}, path.Base(name))
		isNear := slices.Contains([]string{root, dir}, path.Dir(name)) || tree.Within(name, path.Join(root, "lib"))
		return imported.Files[name] || pins && isNear
	}}
}
