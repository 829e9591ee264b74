package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
)

// A location is the part of a source that says where its files are. No override file can change it.
type location struct {
	RepoURL   string `json:"repoURL"`
	Revision  string `json:"targetRevision"`
	TagPrefix string `json:"tagPrefix"`
	Path      string `json:"path"`
	Chart     string `json:"chart"`
	Ref       string `json:"ref"`
}

// A buildSpec is the part of a source that says how its files are built.
type buildSpec struct {
	Kustomize *kustomizeSpec `json:"kustomize"`
	Helm      *helmSpec      `json:"helm"`
	Directory *directorySpec `json:"directory"`
	Plugin    *pluginSpec    `json:"plugin"`
}

// A sourceReader reads the sources of one Application.
type sourceReader struct {
	env         deployer.Environment
	application *manifest.Manifest
	spec        applicationSpec
	settings    settings
	project     *project
	plugins     []deployer.Plugin
}

// readAll returns the sources that give manifests, and remarks on them. Beside an error it returns as much
// of them as it can, since their folders still belong to the Application.
func (r sourceReader) readAll(ctx context.Context) ([]deployer.Source, []string, error) {
	written := r.spec.sources()
	locations, err := decode[[]location](written, "source")
	if err != nil {
		return nil, nil, err
	}
	firstErr := r.check(locations)
	var remarks []string
	from := make([]fetch.Ref, len(locations))
	refs := map[string]fetch.Ref{}
	for i, at := range locations {
		from[i] = r.locate(ctx, at)
		if at.Ref != "" {
			refs["$"+at.Ref] = from[i]
		}
	}
	var sources []deployer.Source
	var pluginErr error
	for i, at := range locations {
		givesNoManifests := at.Path == "" && at.Chart == ""
		if givesNoManifests && (at.Ref != "" || firstErr != nil) {
			continue
		}
		variables := r.variables(at)
		source, err := r.read(ctx, written[i], at, from[i], refs, variables)
		if _, needsPlugin := errors.AsType[pluginError](err); needsPlugin {
			pluginErr = cmp.Or(pluginErr, err)
		} else {
			firstErr = cmp.Or(firstErr, err)
			source.Known = true
		}
		sources = append(sources, source)
		if variables.usedUnknownCommit {
			remarks = append(remarks, "ARGOCD_APP_REVISION is shown as zeros. The fields that hold it change with every commit.")
		}
	}
	for i := range sources {
		sources[i].Known = sources[i].Known && firstErr == nil && pluginErr != nil
	}
	slices.Sort(remarks)
	return sources, slices.Compact(remarks), cmp.Or(firstErr, pluginErr)
}

// branches returns those of the repository under review that the sources name.
func (r sourceReader) branches(ctx context.Context) []string {
	// readAll reports a field of the wrong type.
	locations, _ := decode[[]location](r.spec.sources(), "source")
	var names []string
	for _, at := range locations {
		if revision := gitRevision(at.Revision); r.locate(ctx, at) == (fetch.Ref{}) {
			names = append(names, cmp.Or(revision.Branch, revision.Name))
		}
	}
	return names
}

var validRef = regexp.MustCompile(`^[\w-]*$`)

// check refuses what Argo CD calls an invalid spec.
func (r sourceReader) check(locations []location) error {
	if len(locations) == 0 {
		return errors.New("it names no source")
	}
	refs := map[string]bool{}
	for _, at := range locations {
		switch {
		case len(r.application.Variables) > 0 && manifest.HasVariable(at.RepoURL+at.Path+at.Chart+at.Revision):
			return unknownError("its source holds a variable whose value is unknown")
		case at.Path == "" && at.Chart == "" && at.Ref == "":
			return errors.New("a source has no path, chart or ref")
		case path.IsAbs(at.Path):
			return fmt.Errorf("the path %s is absolute, which Argo CD refuses", at.Path)
		case at.Chart != "" && at.Revision == "":
			return fmt.Errorf("the chart %s has no targetRevision", at.Chart)
		case len(r.spec.Sources) > 0 && !validRef.MatchString(at.Ref):
			return fmt.Errorf("the ref %s has a character other than letters, digits, _ and -", at.Ref)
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
		return r.locateInGit(ctx, at)
	case strings.Contains(at.RepoURL, "://"):
		return fetch.Ref{Kind: fetch.HelmRepository, URL: at.RepoURL, Chart: at.Chart, Version: at.Revision}
	}
	// A chart repository without a scheme is an OCI registry.
	url := "oci://" + path.Join(at.RepoURL, at.Chart)
	return fetch.Ref{Kind: fetch.OCI, URL: url, Version: at.Revision, PlainHTTP: usesPlainHTTP(ctx, r.env, url)}
}

// locateInGit puts tagPrefix before a version or a range. Argo CD overlooks it for any other revision.
func (r sourceReader) locateInGit(ctx context.Context, at location) fetch.Ref {
	revision := gitRevision(at.Revision)
	if _, err := semver.NewVersion(at.Revision); err == nil && at.TagPrefix != "" {
		revision = deployer.Revision{Pinned: at.TagPrefix + at.Revision}
	}
	ref := r.env.Git(ctx, at.RepoURL, revision, path.Clean(at.Path))
	if ref.Version != "" {
		ref.TagPrefix = at.TagPrefix
	}
	return ref
}

var versionRange = regexp.MustCompile(`[*^~<>=| ]|^v?\d+(\.\d+)?\.[xX]`)

func isRange(revision string) bool { return versionRange.MatchString(revision) }

func gitRevision(name string) deployer.Revision {
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return deployer.Revision{Branch: branch}
	}
	if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
		return deployer.Revision{Pinned: tag}
	}
	switch {
	case name == "HEAD":
		return deployer.Revision{}
	case isRange(name):
		return deployer.Revision{Range: name}
	}
	return deployer.Revision{Name: name}
}

// read returns one source. Only the repository under review is looked into, so that an unchanged
// Application costs no download.
func (r sourceReader) read(
	ctx context.Context, written map[string]any, at location, from fetch.Ref, refs map[string]fetch.Ref, vars *variables,
) (deployer.Source, error) {
	source := deployer.Source{From: from, Path: path.Clean(at.Path)}
	written = withoutEmptySettings(written)
	var kustomization []byte
	switch {
	case from == fetch.Ref{}:
		files, err := r.env.Open(ctx, from)
		if err != nil {
			return source, err
		}
		source.AlsoReads = overrideFiles(r.application, source.Path)
		source.Format, kustomization = detectFormat(files, source.Path)
		written, err = applyOverrides(written, files, source.AlsoReads)
		if err != nil {
			return source, err
		}
	case at.Chart != "" && !strings.HasPrefix(at.RepoURL, "oci://"):
		source.Path = "."
		source.Format = deployer.FormatChart
	}

	build, err := decode[buildSpec](written, "source")
	if err != nil {
		return source, err
	}
	build, err = r.withoutPlugin(build, source.Format, vars)
	if err != nil {
		return source, err
	}
	explicit, err := build.format()
	if err != nil {
		return source, err
	}
	source.Format = cmp.Or(explicit, source.Format)
	mayBe := func(format deployer.Format) bool { return source.Format == format || source.Format == deployer.Detect }
	if mayBe(deployer.FormatDirectory) {
		source.Directory = deployer.OrZero(build.Directory).directory(vars)
	}
	if mayBe(deployer.FormatKustomize) {
		source.Kustomize, err = deployer.OrZero(build.Kustomize).kustomize(kustomization, vars, r.settings)
		if err != nil {
			return source, err
		}
	}
	if mayBe(deployer.FormatChart) {
		release := deployer.Chart{Release: r.application.GetName(), Namespace: r.spec.Destination.Namespace}
		release.NullRemovesDefault = nullRemovesDefault(ctx, r.env)
		source.Chart, err = deployer.OrZero(build.Helm).chart(release, valuePaths{from: from, dir: source.Path, refs: refs, variables: vars})
	}
	return source, err
}

// format returns the format that the settings ask for, or Detect.
func (b buildSpec) format() (deployer.Format, error) {
	var names []string
	format := deployer.Detect
	if b.Kustomize != nil {
		names = append(names, "kustomize")
		format = deployer.FormatKustomize
	}
	if b.Helm != nil {
		names = append(names, "helm")
		format = deployer.FormatChart
	}
	if b.Directory != nil {
		names = append(names, "directory")
		format = deployer.FormatDirectory
	}
	if b.Plugin != nil {
		names = append(names, "plugin")
	}
	if len(names) > 1 {
		return format, fmt.Errorf("a source has settings for %s, and Argo CD allows only one kind", strings.Join(names, " and "))
	}
	return format, nil
}

// detectFormat also returns the folder's kustomization, if it has one that can be read.
func detectFormat(files fs.FS, dir string) (deployer.Format, []byte) {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if content, err := tree.ReadFile(files, path.Join(dir, name)); !errors.Is(err, tree.ErrMissing) {
			return deployer.FormatKustomize, content
		}
	}
	if _, _, err := tree.Resolve(files, path.Join(dir, "Chart.yaml"), nil); err == nil {
		return deployer.FormatChart, nil
	}
	return deployer.FormatDirectory, nil
}
