package argocd

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

// This file ties a set whose Applications are unknown to the files that it may read.

// templateSources returns the sources in a set's template, and in those that its generators lay over it.
func templateSources(spec setSpec) []map[string]any {
	templates := []map[string]any{spec.Template}
	for _, written := range spec.Generators {
		for _, kind := range generatorKinds(written) {
			if own := manifest.Map(written, kind, "template"); own != nil {
				templates = append(templates, mergeTemplates(own, spec.Template))
			}
		}
	}
	var sources []map[string]any
	for _, template := range templates {
		application := manifest.Map(template, "spec")
		sources = append(sources, manifest.Maps(application, "sources")...)
		sources = append(sources, manifest.Map(application, "source"), manifest.Map(application, "sourceHydrator", "drySource"))
	}
	return sources
}

// mayUseOwnFiles reports whether a set's Applications may have the repository under review as a source.
func mayUseOwnFiles(ctx context.Context, env deployer.Environment, spec setSpec) bool {
	return spec.TemplatePatch != "" || slices.ContainsFunc(templateSources(spec), func(source map[string]any) bool {
		url := manifest.String(source, "repoURL")
		if url == "" || source["chart"] != nil {
			return false
		}
		fixed, _, _ := strings.Cut(manifest.String(source, "path"), "{{")
		return strings.Contains(url, "{{") || env.Git(ctx, url, deployer.Revision{}, path.Dir(fixed)) == fetch.Ref{}
	})
}

// pathPrefixes returns the fixed start of each path that a set's Applications may read.
func pathPrefixes(spec setSpec) []string {
	var prefixes []string
	for _, source := range templateSources(spec) {
		named := []any{source["path"], manifest.Field(source, "helm", "valueFiles")}
		manifest.EachString(named, func(name string) {
			fixed, _, _ := strings.Cut(name, "{{")
			if strings.HasPrefix(fixed, "$") {
				_, fixed, _ = strings.Cut(fixed, "/")
			}
			prefixes = append(prefixes, deployer.PathPrefix(fixed))
		})
	}
	if len(prefixes) == 0 || spec.TemplatePatch != "" {
		return []string{""}
	}
	return prefixes
}

// parameterFiles returns the files of the repository under review that some generators may take parameters from.
func parameterFiles(ctx context.Context, env deployer.Environment, generators []map[string]any, match matcher) []string {
	var names []string
	for _, written := range generators {
		names = append(names, parameterFiles(ctx, env, nestedGenerators(written), match)...)
		// The run has reported a generator that does not decode.
		git, _ := decode[gitGenerator](written["git"], "git")
		// A path that starts with a parameter would stand for most of the repository.
		patterns := slices.DeleteFunc(git.Files, func(p pathPattern) bool { return strings.HasPrefix(p.Path, "{{") })
		if len(patterns) == 0 || env.Git(ctx, git.RepoURL, gitRevision(git.Revision), fixedFolder(patterns[0].Path)) != (fetch.Ref{}) {
			continue
		}
		for i, pattern := range patterns {
			if !pattern.Exclude {
				patterns[i].Path = tag.ReplaceAllString(pattern.Path, "*")
			}
		}
		own, _ := env.Open(ctx, fetch.Ref{}) // It cannot fail.
		found, _, _ := find(patterns, match, func(pattern string) ([]string, error) { return filesBelow(own, pattern) })
		names = append(names, found...)
	}
	return names
}
