package flux

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
)

func TestASourceLeadsToItsFiles(t *testing.T) {
	const (
		lib       = "https://example.com/acme/lib"
		oci       = "oci://example.com/shop"
		library   = "GitRepository lib spec: {url: '" + lib + "', ref: {tag: v1}}"
		including = "GitRepository src spec: {url: '" + ownURL + "', " +
			"include: [{repository: {name: lib}, fromPath: k8s, toPath: vendor/lib}]}"
	)
	git := func(ref string) string { return "GitRepository src spec: {url: '" + lib + "', ref: {" + ref + "}}" }
	artifact := func(spec string) string { return "OCIRepository src spec: {url: '" + oci + "', " + spec + "}" }
	generator := func(steps string) string {
		return "ArtifactGenerator all spec: {sources: [{alias: own, kind: GitRepository, name: flux-system}, " +
			"{alias: lib, kind: GitRepository, name: lib}], artifacts: [{name: src, copy: [" + steps + "]}]}"
	}
	inLib := func(revision string) fetch.Ref { return fetch.Ref{Kind: fetch.Git, URL: lib, Revision: revision} }
	for name, test := range map[string]struct {
		ref, path, source string
		from              fetch.Ref
		wantPath, unknown string
	}{
		"bootstrap that is not in Git": {ref: "GitRepository flux-system", path: "/../new/", wantPath: "new"},
		"bootstrap that is pinned": {ref: "GitRepository flux-system", source: "GitRepository flux-system spec: {url: x, ref: {tag: v2}}",
			from: fetch.Ref{Kind: fetch.Git, Revision: "v2"}, wantPath: "."},
		"bootstrap artifact":          {ref: "OCIRepository flux-system", path: "apps/shop", wantPath: "apps/shop"},
		"unseen source, path is here": {ref: "GitRepository src", path: "apps/shop", wantPath: "apps/shop"},
		"unseen source, top folder":   {ref: "GitRepository src", path: "./", unknown: "is not in the repository"},
		"unseen artifact":             {ref: "OCIRepository src", path: "apps/shop", unknown: "is not in the repository"},
		"removed source":              {ref: "GitRepository gone", path: "apps/shop", unknown: "does not exist"},
		"variable in the path":        {ref: "GitRepository flux-system", path: "apps/${ENV}", unknown: "variable"},
		"variable in the tag":         {ref: "GitRepository src", source: git("tag: '${TAG}'"), unknown: "variable"},
		"default branch":              {ref: "GitRepository src", source: git(""), from: inLib("master"), wantPath: "."},
		"tag before branch":           {ref: "GitRepository src", source: git("branch: main, tag: v1"), from: inLib("v1"), wantPath: "."},
		"name before tag": {ref: "GitRepository src", source: git("name: refs/tags/v3, tag: v1"),
			from: inLib("v3"), wantPath: "."},
		"range of tags": {ref: "GitRepository src", source: git("semver: 1.x"),
			from: fetch.Ref{Kind: fetch.Git, URL: lib, Version: "1.x", ThreePartTags: true}, wantPath: "."},
		"commit before all": {ref: "GitRepository src", source: git("name: a/b, commit: abc"), from: inLib("abc"), wantPath: "."},
		"bucket":            {ref: "Bucket src", source: "Bucket src spec: {bucketName: b}", unknown: "not downloaded"},
		"included folder": {ref: "GitRepository src", source: including, path: "vendor/lib/a",
			from: inLib("v1"), wantPath: "k8s/a"},
		"beside an included folder":   {ref: "GitRepository src", source: including, path: "apps/shop", wantPath: "apps/shop"},
		"built on an included folder": {ref: "GitRepository src", source: including, path: "apps/vendored", unknown: "several places"},
		"artifact that nothing makes": {ref: "ExternalArtifact src", unknown: "no ArtifactGenerator"},
		"outside the sparse checkout": {ref: "GitRepository src", source: git("}, sparseCheckout: [a], x: {"), path: "b",
			unknown: "sparseCheckout"},
		"source that includes itself": {ref: "GitRepository src", unknown: "includes itself",
			source: "GitRepository src spec: {include: [{repository: {name: src}, toPath: .}]}"},
		"latest artifact": {ref: "OCIRepository src", source: artifact("insecure: true"),
			from: fetch.Ref{Kind: fetch.OCI, URL: oci, Revision: "latest", FirstLayer: true, PlainHTTP: true}, wantPath: "."},
		"range before tag": {ref: "OCIRepository src", source: artifact("ref: {tag: v1, semver: 1.x, semverFilter: rc}"),
			from: fetch.Ref{Kind: fetch.OCI, URL: oci, Version: "1.x", VersionFilter: "rc", FirstLayer: true}, wantPath: "."},
		"copies that keep their layout": {ref: "ExternalArtifact src", path: "./shop", wantPath: "apps/shop",
			source: generator("{from: '@own/apps/base/**', to: '@artifact/base/'}, {from: '@own/apps/shop/**', to: '@artifact/shop/'}")},
		"copied folder": {ref: "ExternalArtifact src", path: "k8s/a", from: inLib("v1"), wantPath: "deploy/k8s/a",
			source: generator("{from: '@lib/deploy/k8s/', to: '@artifact/'}")},
		"base from elsewhere": {ref: "ExternalArtifact src", path: "./shop", unknown: "several places",
			source: generator("{from: '@lib/k8s/**', to: '@artifact/base/'}, {from: '@own/apps/shop/**', to: '@artifact/shop/'}")},
		"copies into one folder": {ref: "ExternalArtifact src", unknown: "several places",
			source: generator("{from: '@own/apps/base/**', to: '@artifact/'}, {from: '@own/apps/shop/**', to: '@artifact/'}")},
	} {
		t.Run(name, func(t *testing.T) {
			kind, source, _ := strings.Cut(test.ref, " ")
			shop := fmt.Sprintf("Kustomization shop spec: {path: %q, sourceRef: {kind: %s, name: %s}}", test.path, kind, source)
			lines := []string{shop, library}
			if test.source != "" {
				lines = append(lines, test.source)
			}
			switch app := appOf(t, lines...); {
			case (app.Unknown == "") != (test.unknown == "") || !strings.Contains(app.Unknown, test.unknown):
				t.Errorf("unknown: got %q, want %q", app.Unknown, test.unknown)
			case test.unknown == "" && (app.Sources[0].From != test.from || app.Sources[0].Path != test.wantPath):
				t.Errorf("got %q in %+v", app.Sources[0].Path, app.Sources[0].From)
			}
		})
	}
}

func TestTheBootstrapSourceGivesItsURLAndIgnoreRules(t *testing.T) {
	app := appOf(t, shopWith(""), "GitRepository flux-system spec: {url: 'ssh://git.internal/fleet', ignore: docs/}")
	source := app.Sources[0]
	if app.OwnURL != "ssh://git.internal/fleet" || source.From != (fetch.Ref{}) || source.Artifact.Ignore != "docs/" {
		t.Errorf("got %s", asJSON(t, app))
	}
}

func TestOnlyAnEditThatMattersChangesAnApp(t *testing.T) {
	const fromBucket = "Kustomization shop spec: {sourceRef: {kind: Bucket, name: src}}"
	for _, test := range []struct {
		before, after []string
		differs       bool
	}{
		{[]string{shopWith("interval: 1h")}, []string{shopWith("interval: 5m, dependsOn: [{name: db}], wait: true")}, false},
		{[]string{shopWith("")}, []string{shopWith("decryption: {provider: sops}")}, true},
		{[]string{shopWith("")}, []string{shopWith("ignore: [{paths: [/spec], target: {kind: Job}}]")}, true},
		{[]string{fromBucket, "Bucket src spec: {prefix: a}"}, []string{fromBucket, "Bucket src spec: {prefix: a, interval: 1h}"}, false},
		{[]string{fromBucket, "Bucket src spec: {prefix: a}"}, []string{fromBucket, "Bucket src spec: {prefix: b}"}, true},
	} {
		if differs := asJSON(t, appOf(t, test.before...)) != asJSON(t, appOf(t, test.after...)); differs != test.differs {
			t.Errorf("%q to %q: the app differs: %t", test.before, test.after, differs)
		}
	}
}

func TestAnInstanceSyncsItsPathWithItsPatches(t *testing.T) {
	app := appOf(t, `FluxInstance flux spec: {sync: {kind: GitRepository, url: 'https://example.com/fork', ref: refs/heads/main, 
  path: apps},
  kustomize: {patches: [
   {target: {kind: Deployment}, patch: '[{op: remove, path: /spec/template}]'},
   {target: {kind: Kustomization}, patch: '[{op: add, path: /spec/decryption, value: {provider: sops}}]'},
   {patch: '{kind: GitRepository, "metadata": {name: flux-system}, spec: {ignore: docs/}}'}]}}`)
	if !app.Bootstrap || app.Unknown != "" || app.OwnURL != "https://example.com/fork" {
		t.Fatalf("got %s", asJSON(t, app))
	}
	sync := app.Sync.(kustomizationSync)
	if source := app.Sources[0]; source.Path != "apps" || source.Artifact.Ignore != "docs/" || !sync.Decrypts || sync.NoPrune != "" {
		t.Errorf("got %s", asJSON(t, app))
	}
	if idle := appOf(t, "FluxInstance flux spec: {}"); idle.Bootstrap || len(idle.Sources) > 0 || idle.Unknown != "" {
		t.Errorf("without spec.sync: got %s", asJSON(t, idle))
	}
}

func TestAPlainRootKeepsItsConfiguredVariables(t *testing.T) {
	given := &deployer.Substitution{Variables: map[string]string{"A": "1"}}
	source := Tool{}.Plain(t.Context(), deployer.Source{Substitution: given}, repository{})
	if s := source.Substitution; !s.More || !s.Guessed || s.Variables["A"] != "1" || !source.Kustomize.LoadAnywhere || given.More {
		t.Errorf("got %s", asJSON(t, source))
	}
}
