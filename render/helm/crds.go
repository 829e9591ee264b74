package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/render/build"
)

// The files under crds/ are no templates. They are often most of a chart, and the same in the base and the head.
// So the parent parses each once and keeps its objects. A worker gets outlines: the objects without their schemas.

// largestShared is in bytes. A larger file is parsed within the limits of a worker.
const largestShared = 2 << 20

// SharedCRDs holds the objects under crds/ for any number of renders, whose results then have them in common.
// The zero value is ready, and safe for concurrent use.
type SharedCRDs struct {
	byDigest once.Map[string, []*manifest.Manifest]
}

// An outlinedFile is the parent's answer for one file.
type outlinedFile struct {
	Digest   string
	Outlines build.Manifests
}

// An outlineID names an object by the digest of its file and its place in that.
type outlineID struct {
	Digest string
	Index  int
}

// outline returns an encoded [outlinedFile], or nil for a file that the worker must parse.
func (s *SharedCRDs) outline(content []byte) []byte {
	if len(content) > largestShared || manifest.MayHaveAliases(content) {
		return nil
	}
	file := outlinedFile{Digest: fmt.Sprintf("%x", sha256.Sum256(content))}
	whole, err := s.byDigest.Get(file.Digest, func() ([]*manifest.Manifest, error) { return manifest.Read("", content) })
	if err != nil {
		return nil
	}
	for _, m := range whole {
		file.Outlines = append(file.Outlines, &manifest.Manifest{Object: withoutSchemas(m.Object), Origin: m.Origin})
	}
	// The objects were read from JSON.
	encoded, _ := json.Marshal(file)
	return encoded
}

// object returns the one that an outline stands for.
func (s *SharedCRDs) object(id outlineID) *manifest.Object {
	return s.byDigest.Value(id.Digest, nil)[id.Index].Object
}

func withoutSchemas(o *manifest.Object) *manifest.Object {
	var versions []any
	for _, version := range manifest.Maps(o.Object, "spec", "versions") {
		version = maps.Clone(version)
		delete(version, "schema")
		versions = append(versions, version)
	}
	if versions == nil {
		return o
	}
	spec := maps.Clone(manifest.Map(o.Object, "spec"))
	spec["versions"] = versions
	fields := maps.Clone(o.Object)
	fields["spec"] = spec
	return &manifest.Object{Object: fields}
}

// crdFiles reads the files under crds/ in a worker, once for all renders of a job.
type crdFiles struct {
	// places has those that the parent can read, by the start of their content, as in [origins].
	places   map[*byte]folder
	objects  map[*common.File][]*manifest.Manifest
	outlines map[*manifest.Manifest]outlineID
}

func newCRDFiles() crdFiles {
	return crdFiles{map[*byte]folder{}, map[*common.File][]*manifest.Manifest{}, map[*manifest.Manifest]outlineID{}}
}

// locate notes where a chart's files are, unless the chart is an archive.
func (c crdFiles) locate(at folder, files []*archive.BufferedFile) {
	if _, isDir, _ := at.files.Resolve(at.name); !isDir {
		return
	}
	for _, file := range files {
		if strings.Contains(file.Name, "crds/") && len(file.Data) > 0 {
			c.places[&file.Data[0]] = at.join(file.Name)
		}
	}
}

// read returns the objects of a file, or their outlines. The origin is "" for a file outside the repository.
func (c crdFiles) read(file *common.File, origin string) ([]*manifest.Manifest, error) {
	if known, found := c.objects[file]; found {
		return known, nil
	}
	found, isShared := c.askParent(file)
	if !isShared {
		var err error
		if found, err = manifest.Read(origin, file.Data); err != nil {
			return nil, err
		}
	}
	for _, m := range found {
		m.Origin.File = origin
		if origin == "" {
			m.Origin.Line = 0
		}
	}
	c.objects[file] = found
	return found, nil
}

func (c crdFiles) askParent(file *common.File) (outlines []*manifest.Manifest, isShared bool) {
	if len(file.Data) == 0 {
		return nil, false
	}
	place, isLocated := c.places[&file.Data[0]]
	var answer outlinedFile
	if !isLocated || kubejson.Unmarshal(place.files.Parsed(place.name), &answer) != nil {
		return nil, false
	}
	for i, m := range answer.Outlines {
		c.outlines[m] = outlineID{answer.Digest, i}
	}
	return answer.Outlines, true
}

func (c crdFiles) outlinesAmong(manifests []*manifest.Manifest) map[int]outlineID {
	found := map[int]outlineID{}
	for i, m := range manifests {
		if id, isOutline := c.outlines[m]; isOutline {
			found[i] = id
		}
	}
	return found
}

// crds returns the objects under crds/. They may be outlines, so they must not be changed.
func (d decoder) crds(enabled *chart.Chart) ([]chartObject, *fault) {
	if d.settings.SkipCRDs {
		return nil, nil
	}
	var objects []chartObject
	for _, crd := range enabled.CRDObjects() {
		origin := d.origins.of(crd.File)
		found, err := d.crdFiles.read(crd.File, origin)
		if syntax, ok := errors.AsType[*manifest.SyntaxError](err); ok {
			cause := build.Error{File: origin, Line: syntax.Line, Message: syntax.Err.Error()}
			return nil, &fault{Error: cause, template: crd.Filename, certain: true}
		}
		for _, m := range found {
			if !d.settings.Installed || m.ID().GroupKind == manifest.CRD {
				objects = append(objects, chartObject{Manifest: m, template: crd.Filename})
			}
		}
	}
	return objects, nil
}
