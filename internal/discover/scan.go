package discover

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/tree"
)

// A scan says which files of a revision hold the objects that matter beyond their own root.
type scan struct {
	deployers []declaration
	// sources are Flux's GitRepositories and ArtifactGenerators.
	sources                       []*manifest.Object
	usesFlux, usesApplicationSets bool
	// crds lists files by the API groups that they mention.
	crds       map[string][]string
	configMaps []string
	// broken holds the changed files that look like deployer objects and do not parse.
	broken map[string]*manifest.SyntaxError
}

// A declaration is a deployer object as it is written, before any kustomization has changed it.
type declaration struct {
	file     string
	manifest *manifest.Object
}

// A notice is what a quick look at one file finds.
type notice struct {
	objects        []*manifest.Object
	fault          *manifest.SyntaxError
	crdGroups      []string
	configMap      bool
	isManifest     bool
	applicationSet bool
}

var (
	deployerText = regexp.MustCompile(`kind"?: *["']?(Kustomization|GitRepository|ArtifactGenerator|Application)\b`)
	groupText    = regexp.MustCompile(`^"?: *["']?([a-z0-9.-]+)`)
)

func isYAML(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}

func (r *revision) scanFiles() *scan {
	s := &scan{crds: map[string][]string{}, broken: map[string]*manifest.SyntaxError{}}
	for _, name := range r.files() {
		if !isYAML(name) {
			continue
		}
		n := r.notice(name)
		if old := r.other.notice(name); n.fault != nil && old.fault == nil && len(old.objects) > 0 {
			// What a broken file deploys is not gone.
			s.broken[name], n.objects = n.fault, old.objects
		}
		for _, o := range n.objects {
			if !deployer.Is(o) {
				s.sources = append(s.sources, o)
				continue
			}
			s.usesFlux = s.usesFlux || o.GetKind() == "Kustomization"
			for _, single := range deployer.Split(o) {
				s.deployers = append(s.deployers, declaration{name, single})
			}
		}
		for _, group := range n.crdGroups {
			s.crds[group] = append(s.crds[group], name)
		}
		s.usesApplicationSets = s.usesApplicationSets || n.applicationSet
		if n.configMap {
			s.configMaps = append(s.configMaps, name)
		}
	}
	return s
}

// notice parses only the documents that a search of the text points to.
func (r *revision) notice(name string) notice {
	n, _ := r.owner(name).notices.Get(name, func() (n notice, err error) {
		content, err := tree.ReadFile(r.fsys, name)
		content = manifest.UTF8(content)
		has := func(text []byte, word string) bool { return bytes.Contains(text, []byte(word)) }
		n.isManifest, n.configMap = has(content, "apiVersion"), has(content, "ConfigMap")
		n.applicationSet = has(content, "\nkind: ApplicationSet")
		for line, document := range manifest.Documents(content) {
			if has(document, "CustomResourceDefinition") && has(document, "openAPIV3Schema") {
				n.crdGroups = append(n.crdGroups, groupsIn(document)...)
			} else if (has(document, ".fluxcd.io/v") || has(document, "argoproj.io/v")) && deployerText.Match(document) {
				objects, fault := manifest.Decode(document)
				n.objects = append(n.objects, slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !deployer.Is(o) && !isSource(o) })...)
				if syntax := (*manifest.SyntaxError)(nil); errors.As(fault, &syntax) {
					n.fault = &manifest.SyntaxError{Line: line + syntax.Line - 1, Err: syntax.Err}
				}
			}
		}
		slices.Sort(n.crdGroups)
		n.crdGroups = slices.Compact(n.crdGroups)
		return n, err
	})
	return n
}

func groupsIn(document []byte) []string {
	var groups []string
	for part := range bytes.SplitSeq(document, []byte("group")) {
		if match := groupText.FindSubmatch(part[:min(len(part), 300)]); match != nil {
			groups = append(groups, string(match[1]))
		}
	}
	return groups
}

// objectsMentioning decodes the documents of a file that hold a text.
func (r *revision) objectsMentioning(name, text string) []*manifest.Object {
	objects, _ := r.owner(name).decoded.Get([2]string{name, text}, func() (objects []*manifest.Object, err error) {
		content, err := tree.ReadFile(r.fsys, name)
		for _, document := range manifest.Documents(manifest.UTF8(content)) {
			if bytes.Contains(document, []byte(text)) {
				// A fault is for the build of that file to report.
				found, _ := manifest.Decode(document)
				objects = append(objects, found...)
			}
		}
		return objects, err
	})
	return objects
}
