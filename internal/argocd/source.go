package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/fetch"
	"github.com/org/diffbot/internal/gitops"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/tree"
)

// A location is the part of a source that says where its files are. No override file can change it.
type location struct {
	RepoURL  string `json:"repoURL"`
	Revision string `json:"targetRevision"`
	Path     string `json:"path"`
	Chart    string `json:"chart"`
	Ref      string `json:"ref"`
}

// A buildSpec is the part of a source that says how its files are built.
type buildSpec struct {
	Kustomize *kustomizeSpec `json:"kustomize"`
	Helm      *helmSpec      `json:"helm"`
	Directory *directorySpec `json:"directory"`
	Plugin    *struct{}      `json:"plugin"`
}

// A sourceReader reads the sources of one Application.
type sourceReader struct {
	env         gitops.Environment
	application *manifest.Manifest
	spec        applicationSpec
	settings    settings
	project     *project
}

// readAll returns the sources that give manifests, and remarks on them.
func (r sourceReader) readAll(ctx context.Context) ([]gitops.Source, []string, error) {
	written := r.spec.sources()
	locations, err := decode[[]location](written, "source")
	if err != nil {
		return nil, nil, err
	}
	if err := r.check(locations); err != nil {
		return nil, nil, err
	}
	var remarks []string
	from := make([]fetch.Ref, len(locations))
	refs := map[string]fetch.Ref{}
	for i, at := range locations {
		from[i] = r.locate(ctx, at)
		if at.Ref != "" {
			refs["$"+at.Ref] = from[i]
		}
		if from[i] == (fetch.Ref{}) && !slices.Contains([]string{"", "HEAD", "main", "master"}, at.Revision) {
			remarks = append(remarks, fmt.Sprintf("Its Application follows %s, so this happens only once the change is there.", at.Revision))
		}
	}
	var sources []gitops.Source
	for i, at := range locations {
		if at.Path == "" && at.Chart == "" && at.Ref != "" {
			continue
		}
		variables := r.variables(at)
		source, err := r.read(ctx, written[i], at, from[i], refs, variables)
		if err != nil {
			return nil, nil, err
		}
		sources = append(sources, source)
		if variables.usedUnknownCommit {
			remarks = append(remarks, "ARGOCD_APP_REVISION is shown as zeros. The fields that hold it change with every commit.")
		}
	}
	slices.Sort(remarks)
	return sources, slices.Compact(remarks), nil
}

// check refuses what Argo CD calls an invalid spec.
func (r sourceReader) check(locations []location) error {
	if len(locations) == 0 {
		return errors.New("it names no source")
	}
	refs := map[string]bool{}
	for _, at := range locations {
		switch {
		case len(r.application.Variables) > 0 && strings.Contains(at.RepoURL+at.Path+at.Chart+at.Revision, "${"):
			return unknownError("its source holds a variable whose value is unknown")
		case at.Path == "" && at.Chart == "" && at.Ref == "":
			return errors.New("a source has no path, chart or ref")
		case path.IsAbs(at.Path):
			return fmt.Errorf("the path %s is absolute, which Argo CD refuses", at.Path)
		case at.Chart != "" && at.Revision == "":
			return fmt.Errorf("the chart %s has no targetRevision", at.Chart)
		case at.Ref != "" && refs[at.Ref]:
			return fmt.Errorf("two sources have the ref %s", at.Ref)
		case !r.project.permitsRepository(at.RepoURL):
			return fmt.Errorf("the project %s does not permit the repository %s", r.spec.Project, secret.DropCredentials(at.RepoURL))
		}
		refs[at.Ref] = true
	}
	return nil
}

// locate returns the files that a source stands for. It downloads nothing.
func (r sourceReader) locate(ctx context.Context, at location) fetch.Ref {
	switch {
	case strings.HasPrefix(at.RepoURL, "oci://"):
		ref := fetch.Ref{Kind: fetch.OCI, URL: at.RepoURL, PlainHTTP: usesPlainHTTP(ctx, r.env, at.RepoURL)}
		if isRange(at.Revision) {
			ref.Version = at.Revision
		} else {
			ref.Revision = strings.ReplaceAll(at.Revision, "+", "_")
		}
		return ref
	case at.Chart == "":
		return r.env.Git(ctx, at.RepoURL, gitRevision(at.Revision), path.Clean(at.Path))
	case strings.Contains(at.RepoURL, "://"):
		return fetch.Ref{Kind: fetch.HelmRepository, URL: at.RepoURL, Chart: at.Chart, Version: at.Revision}
	}
	// A chart repository without a scheme is an OCI registry.
	url := "oci://" + path.Join(at.RepoURL, at.Chart)
	return fetch.Ref{Kind: fetch.OCI, URL: url, Version: at.Revision, PlainHTTP: usesPlainHTTP(ctx, r.env, url)}
}

var versionRange = regexp.MustCompile(`[*^~<>=| ]|^v?\d+(\.\d+)?\.[xX]`)

func isRange(revision string) bool { return versionRange.MatchString(revision) }

func gitRevision(name string) gitops.Revision {
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return gitops.Revision{Branch: branch}
	}
	if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
		return gitops.Revision{Pinned: tag}
	}
	switch {
	case name == "HEAD":
		return gitops.Revision{}
	case isRange(name):
		return gitops.Revision{Range: name}
	}
	return gitops.Revision{Name: name}
}

// read returns one source. Only the repository under review is looked into, so that an unchanged
// Application costs no download.
func (r sourceReader) read(
	ctx context.Context, written map[string]any, at location, from fetch.Ref, refs map[string]fetch.Ref, vars *variables,
) (gitops.Source, error) {
	source := gitops.Source{From: from, Path: path.Clean(at.Path)}
	written = withoutEmptySettings(written)
	switch {
	case from == fetch.Ref{}:
		files, err := r.env.Open(ctx, from)
		if err != nil {
			return source, err
		}
		source.AlsoReads = overrideFiles(r.application, source.Path)
		source.Format = detectFormat(files, source.Path)
		written, err = applyOverrides(written, files, source.AlsoReads)
		if err != nil {
			return source, err
		}
	case at.Chart != "" && !strings.HasPrefix(at.RepoURL, "oci://"):
		source.Path = "."
		source.Format = gitops.FormatChart
	}

	build, err := decode[buildSpec](written, "source")
	if err != nil {
		return source, err
	}
	explicit, err := build.format()
	if err != nil {
		return source, err
	}
	source.Format = cmp.Or(explicit, source.Format)
	mayBe := func(format gitops.Format) bool { return source.Format == format || source.Format == gitops.Detect }
	if mayBe(gitops.FormatDirectory) {
		source.Directory = orZero(build.Directory).directory(vars)
	}
	if mayBe(gitops.FormatKustomize) {
		source.Kustomize, err = orZero(build.Kustomize).kustomize(vars, r.settings)
		if err != nil {
			return source, err
		}
	}
	if mayBe(gitops.FormatChart) {
		release := gitops.Chart{Release: r.application.GetName(), Namespace: r.spec.Destination.Namespace}
		source.Chart, err = orZero(build.Helm).chart(release, valuePaths{dir: source.Path, refs: refs, variables: vars})
	}
	return source, err
}

func orZero[T any](pointer *T) *T { return cmp.Or(pointer, new(T)) }

// format returns the format that the settings ask for, or Detect.
func (b buildSpec) format() (gitops.Format, error) {
	var names []string
	format := gitops.Detect
	if b.Kustomize != nil {
		names = append(names, "kustomize")
		format = gitops.FormatKustomize
	}
	if b.Helm != nil {
		names = append(names, "helm")
		format = gitops.FormatChart
	}
	if b.Directory != nil {
		names = append(names, "directory")
		format = gitops.FormatDirectory
	}
	if b.Plugin != nil {
		names = append(names, "plugin")
	}
	switch {
	case len(names) > 1:
		return format, fmt.Errorf("a source has settings for %s, and Argo CD allows only one kind", strings.Join(names, " and "))
	case b.Plugin != nil:
		return format, unknownError("Argo CD builds it with a plugin, which was not run")
	}
	return format, nil
}

func detectFormat(files fs.FS, dir string) gitops.Format {
	holds := func(name string) bool {
		_, info, err := tree.Resolve(files, path.Join(dir, name), nil)
		return err == nil && !info.IsDir()
	}
	switch {
	case slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), holds):
		return gitops.FormatKustomize
	case holds("Chart.yaml"):
		return gitops.FormatChart
	}
	return gitops.FormatDirectory
}

// withoutEmptySettings drops blocks such as "directory: {recurse: false}", as the controller does, so
// that they do not choose the format. An empty plugin block stays, and asks for plugin discovery.
func withoutEmptySettings(source map[string]any) map[string]any {
	kept := map[string]any{}
	for key, value := range source {
		if key == "plugin" || !isEmpty(value) {
			kept[key] = value
		}
	}
	return kept
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			if !isEmpty(item) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false
}

// overrideFiles are where a folder overrides its Application's source. Argo CD Image Updater writes them.
func overrideFiles(application *manifest.Manifest, dir string) []string {
	names := []string{
		path.Join(dir, ".argocd-source.yaml"),
		path.Join(dir, ".argocd-source-"+application.GetName()+".yaml"),
	}
	if namespace := application.GetNamespace(); namespace != "" {
		names = append(names, path.Join(dir, ".argocd-source-"+namespace+"_"+application.GetName()+".yaml"))
	}
	return names
}

func applyOverrides(source map[string]any, files fs.FS, names []string) (map[string]any, error) {
	for _, name := range names {
		content, err := tree.ReadFile(files, name)
		if errors.Is(err, tree.ErrTooLarge) {
			return nil, err
		}
		if err != nil {
			continue
		}
		source, err = mergePatch(source, manifest.UTF8(content))
		if err != nil {
			return nil, fmt.Errorf("%s is not a valid override: %w", name, err)
		}
	}
	return source, nil
}

// yamlToJSON refuses aliases that expand without bound. Its errors quote no value.
func yamlToJSON(text []byte) ([]byte, error) {
	if err := manifest.CheckAliases(text); err != nil {
		return nil, err
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, errors.New("invalid YAML: " + secret.DropDumps(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	return converted, nil
}

// mergePatch applies a JSON merge patch that is written in YAML.
func mergePatch(fields map[string]any, patchYAML []byte) (map[string]any, error) {
	patch, err := yamlToJSON(patchYAML)
	if err != nil || string(patch) == "null" {
		return fields, err
	}
	if patch[0] != '{' {
		return nil, errors.New("it is not a map")
	}
	encoded, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	encoded, err = jsonpatch.MergePatch(encoded, patch)
	if err != nil {
		return nil, err
	}
	var merged map[string]any
	err = kubejson.Unmarshal(encoded, &merged)
	return merged, err
}

// variables are the build environment of a source.
type variables struct {
	values map[string]string
	// usedUnknownCommit is set once a text has asked for the commit that the change will become.
	usedUnknownCommit bool
}

var (
	commitHash    = regexp.MustCompile(`^[0-9a-f]{40}$`)
	unknownCommit = strings.Repeat("0", 40)
)

func (r sourceReader) variables(at location) *variables {
	revision := unknownCommit
	if at.Chart != "" || commitHash.MatchString(at.Revision) {
		revision = at.Revision
	}
	return &variables{values: map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   r.settings.instanceName(r.application),
		"ARGOCD_APP_NAMESPACE":              r.spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           r.spec.Project,
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(7, len(revision))],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(8, len(revision))],
		"ARGOCD_APP_SOURCE_REPO_URL":        at.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            at.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": at.Revision,
	}}
}

// expand fills in $NAME and ${NAME}. As in Argo CD, any other name gives nothing.
func (v *variables) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if strings.HasPrefix(name, "ARGOCD_APP_REVISION") && v.values["ARGOCD_APP_REVISION"] == unknownCommit {
			v.usedUnknownCommit = true
		}
		return v.values[name]
	})
}

func (v *variables) expandValues(pairs map[string]string) map[string]string {
	expanded := make(map[string]string, len(pairs))
	for key, value := range pairs {
		expanded[key] = v.expand(value)
	}
	return expanded
}
