package flux

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
)

// copied is a file or folder of a source that is copied into an artifact.
type copied struct {
	source   manifest.ID
	from, to string
	// partly means that a pattern picks or leaves out some of its files.
	partly bool
}

// origin returns the path in the source that lies to c.from as a path in the artifact lies to c.to.
func (c copied) origin(name string) string {
	up := "."
	top := c.to
	for top != "." && !tree.Within(name, top) {
		up = path.Join(up, "..")
		top = path.Dir(top)
	}
	return path.Join(c.from, up, strings.TrimPrefix("/"+name, path.Clean("/"+top)))
}

type generatorSpec struct {
	Sources []struct {
		sourceRef
		Alias string `json:"alias"`
	} `json:"sources"`
	Artifacts []struct {
		Name string     `json:"name"`
		Copy []copyStep `json:"copy"`
	} `json:"artifacts"`
}

type copyStep struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Exclude []string `json:"exclude"`
}

// generated locates a folder of an ExternalArtifact through the ArtifactGenerator that makes it.
func (l locator) generated(ctx context.Context, id manifest.ID, dir string) (location, error) {
	for _, generator := range l.env.List(ctx, artifactGeneratorKind, id.Name) {
		namespace := generator.GetNamespace()
		if namespace != "" && id.Namespace != "" && namespace != id.Namespace {
			continue
		}
		// The dry run of the generator itself reports a field of the wrong type.
		spec, _ := decodeSpec[generatorSpec](generator.Object)
		copies := spec.copies(id)
		if len(copies) == 0 {
			continue
		}
		at, err := l.follow(ctx, id, copies, dir)
		if err != nil {
			at.Definition = map[string]any{"generator": definition(generator.Object), "source": at.Definition}
		}
		return at, err
	}
	return location{}, fmt.Errorf("no ArtifactGenerator in the repository makes its source %s", id)
}

// copies returns what an artifact is made of, in order.
func (spec generatorSpec) copies(id manifest.ID) []copied {
	sources := map[string]manifest.ID{}
	for _, source := range spec.Sources {
		sources[source.Alias] = source.id(id.Namespace)
	}
	var copies []copied
	for _, artifact := range spec.Artifacts {
		if artifact.Name != id.Name {
			continue
		}
		for _, step := range artifact.Copy {
			copies = append(copies, step.copied(sources))
		}
	}
	return copies
}

// copied reads a step as cp would: a pattern gives its matches, and any other path goes into a folder that ends in a slash.
func (step copyStep) copied(sources map[string]manifest.ID) copied {
	alias, from, _ := strings.Cut(strings.TrimPrefix(step.From, "@"), "/")
	c := copied{
		source: sources[alias],
		from:   cleanPath(from),
		to:     cleanPath(strings.TrimPrefix(step.To, "@artifact")),
		partly: len(step.Exclude) > 0,
	}
	switch pattern := strings.IndexAny(from, "*?[{"); {
	case pattern >= 0:
		folder, _ := path.Split(from[:pattern])
		c.from = cleanPath(folder)
		c.partly = c.partly || from[len(folder):] != "**"
	case strings.HasSuffix(step.To, "/") || strings.HasSuffix(from, "/"):
		c.to = path.Join(c.to, path.Base(c.from))
	}
	return c
}

// follow locates a folder of an artifact in the last copy that holds it. The other copies must either lie as they do
// in that copy's source, or be of no concern to the folder.
func (l locator) follow(ctx context.Context, artifact manifest.ID, copies []copied, dir string) (location, error) {
	for i, chosen := range slices.Backward(copies) {
		if !tree.Within(dir, chosen.to) {
			continue
		}
		at, err := l.locate(ctx, chosen.source, chosen.origin(dir))
		if err != nil {
			return at, err
		}
		rearranged := slices.DeleteFunc(slices.Concat(copies[:i], copies[i+1:]), func(other copied) bool {
			// A GitRepository has none of its own files where it includes another.
			return other.source == artifact || other.source == chosen.source && other.from == chosen.origin(other.to)
		})
		if l.readsAny(ctx, at, dir, rearranged) {
			return at, errCombined(artifact)
		}
		if chosen.partly {
			at.Remarks = append(at.Remarks, "Its ArtifactGenerator copies only some files of the folder, but all were read.")
		}
		return at, nil
	}
	return l.followParts(ctx, artifact, copies, dir)
}

// followParts locates a folder that no one copy holds, in the first copy that goes into it.
func (l locator) followParts(ctx context.Context, artifact manifest.ID, copies []copied, dir string) (location, error) {
	parts := slices.DeleteFunc(slices.Clone(copies), func(c copied) bool { return !tree.Within(c.to, dir) })
	if len(parts) == 0 {
		return location{}, fmt.Errorf("nothing is copied to its path in %s", artifact)
	}
	at, err := l.locate(ctx, parts[0].source, parts[0].from)
	if err == nil && len(parts) > 1 {
		err = errCombined(artifact)
	}
	return at, err
}

func errCombined(artifact manifest.ID) error {
	return fmt.Errorf("its source %s puts its files together from several places, which is not followed", artifact)
}

// readsAny reports whether the build of a folder in an artifact, whose files are at a location, reads from one of some copies.
func (l locator) readsAny(ctx context.Context, at location, dir string, copies []copied) bool {
	if len(copies) == 0 {
		return false
	}
	files, err := l.env.Open(ctx, at.From)
	if err != nil {
		// The build reports that.
		return false
	}
	folder := copied{from: at.Path, to: dir}
	queue := []string{dir}
	for i := 0; i < len(queue); i++ {
		name := queue[i]
		if slices.ContainsFunc(copies, func(c copied) bool { return overlap(name, c.to) }) {
			return true
		}
		for _, entry := range listedIn(files, folder.origin(name)) {
			next := path.Join(name, entry)
			if !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
	}
	return false
}

// listedIn returns the resources and components of a folder's kustomization.
func listedIn(files fs.FS, dir string) []string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		content, err := tree.ReadFile(files, path.Join(dir, name))
		var k struct{ Resources, Components, Bases []string }
		if err == nil && yaml.Unmarshal(content, &k) == nil {
			return slices.Concat(k.Resources, k.Components, k.Bases)
		}
	}
	return nil
}

func overlap(a, b string) bool { return tree.Within(a, b) || tree.Within(b, a) }
