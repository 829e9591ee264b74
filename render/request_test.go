package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

func TestOriginsSurviveKustomize(t *testing.T) {
	const archive = `
-- base/kustomization.yaml --
resources: [all.yaml, list.json]
configMapGenerator:
- name: first
- name: generated
-- base/all.yaml --
apiVersion: v1
kind: Service
metadata: {name: web}
---
# Renamed by a patch.

{apiVersion: v1, kind: ServiceAccount, metadata: {name: old}}
---
apiVersion: v1
kind: Namespace
metadata: {name: written}
-- base/list.json --
{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "listed"}}]}
-- app/kustomization.yaml --
resources: [../base, longer.yaml]
namePrefix: a-
namespace: shop
patches:
- target: {kind: ServiceAccount}
  patch: '[{"op": "replace", "path": "/metadata", "value": {"name": "new"}}]'
-- app/longer.yaml --
---
{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a-web"}}
`
	result, err := buildApp(t, archive, deployer.Source{})
	var got []string
	for _, m := range result.Manifests {
		got = append(got, fmt.Sprintf("%s %s:%d %d", manifest.Stem(m.GetName()), m.Origin.File, m.Origin.Line, len(m.Object.Object)))
	}
	const want = `shop base/all.yaml:9 3
a-new base/all.yaml:7 3
a-first base/kustomization.yaml:3 3
a-generated base/kustomization.yaml:4 3
a-listed base/list.json:1 3
a-a-web app/longer.yaml:2 3
a-web base/all.yaml:1 3`
	if strings.Join(got, "\n") != want || err != nil || fmt.Sprint(result.Files) != "[app/longer.yaml base/all.yaml base/list.json]" {
		t.Errorf("got %v, the files %v and:\n%s", err, result.Files, strings.Join(got, "\n"))
	}
}

func TestAManifestThatIsAlsoDataStaysAsWritten(t *testing.T) {
	for _, use := range []string{
		"configMapGenerator: [{name: copy, files: [a.yaml]}]",
		"generators: ['{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: copy}, files: [a.yaml]}']",
	} {
		result, err := buildApp(t, "-- app/a.yaml --\n"+flowConfigMap("a")+"-- app/kustomization.yaml --\nresources: [a.yaml]\n"+use,
			deployer.Source{})
		if err != nil {
			t.Fatal(err)
		}
		if got := manifest.String(result.Manifests[1].Object.Object, "data", "a.yaml"); got != flowConfigMap("a") {
			t.Errorf("%s gives %q", use, got)
		}
		if got := result.Manifests[0].Origin; got != (manifest.Origin{File: "app/a.yaml", Line: 1}) {
			t.Errorf("%s gives the origin %v", use, got)
		}
	}
}

func TestArtifacts(t *testing.T) {
	plain := "-- app/a.yaml --\n" + flowConfigMap("a") + "-- app/deep/b.yaml --\n" + flowConfigMap("b")
	const logo = "-- app/logo.png --\n-- app/kustomization.yaml --\ngeneratorOptions: {disableNameSuffixHash: true}\n" +
		"configMapGenerator: [{name: logo, files: [logo.png]}]\n"
	for _, c := range []struct{ archive, ignore, want string }{
		{plain + "-- app/.sops.yaml --\na: b", "", "a b"},
		{plain + "-- app/.sops.yaml --\na: b", "docs/", "app/.sops.yaml:1: not a Kubernetes object"},
		{plain + "-- app/.sourceignore --\n/deep", "", "a"},
		{plain + "-- .sourceignore --\n*.yaml", "!b.yaml", "b"},
		{plain, "/*\n!/app/deep", "b"},
		{plain, "/*", "app: an ignore rule leaves it out"},
		{plain + "-- app/kustomization.yaml --\nresources: [a.yaml]", "a.yaml",
			"app/kustomization.yaml:1: cannot read a.yaml: an ignore rule"},
		{plain + "-- app/kustomization.yaml --\nresources: [a.yaml]", "kustomization.yaml", "a b"},
		{logo, "", "app/kustomization.yaml:2: cannot read logo.png: a source with no ignore rule"},
		{logo + "-- far/away/.sourceignore --\n# No rule.", "", "app/kustomization.yaml:2: cannot read logo.png"},
		{logo + "-- far/away/.sourceignore --\nanything", "", "logo"},
	} {
		source := deployer.Source{Artifact: &deployer.Artifact{Ignore: c.ignore}, Kustomize: deployer.Kustomize{Generate: true}}
		if got := outcome(buildApp(t, c.archive, source)); got != c.want && (!strings.Contains(c.want, ":") || !strings.HasPrefix(got,
			c.want)) {
			t.Errorf("ignoring %q gives %q, want %q, for:\n%s", c.ignore, got, c.want, c.archive)
		}
	}
}

func TestDirectories(t *testing.T) {
	loose := deployer.Directory{LikeArgoCD: true, SkipMarker: "+skip"}
	for _, c := range []struct {
		directory   deployer.Directory
		extra, want string
	}{
		{loose, "-- app/b.yaml --\n# +skip\n" + flowConfigMap("b"), "a"},
		{loose, "-- app/b.yaml --\n{{- if .debug }}\nlevel: debug", "a"},
		{loose, "-- app/Chart.yaml --\napiVersion: v2\nname: chart", "a"},
		{loose, "-- app/gone.yaml -> nowhere --\n-- app/package.json --\n{\"name\": \"b\"}", "a"},
		{loose, "-- app/.b.yaml --\n" + flowConfigMap("b") + "-- app/z.yaml --\n" + flowConfigMap("b"), "a b"},
		{loose, "-- app/b.yaml --\n{apiVersion: v1, kind: Pod, metadata: {generateName: b-}}", "a b-"},
		{loose, "-- app/b.yaml --\napiVersion: v1\nkind: Pod\nmetadata: [",
			"app/b.yaml:3: invalid YAML: did not find expected node content"},
		{loose, "-- app/b.json --\n{", "app/b.json:1: invalid YAML: did not find expected node content"},
		{loose, "-- app/kustomization.yaml --\napiVersion: a/v1\nkind: Kustomization",
			"app/kustomization.yaml:1: a Kustomization has no metadata.name, or one that is not a string"},
		{deployer.Directory{LikeArgoCD: true, AnyExtension: true}, "-- app/b.txt --\n" + flowConfigMap("b"), "a b"},
		{deployer.Directory{}, "-- app/.b.yaml --\n" + flowConfigMap("b"), "a"},
		{deployer.Directory{DotFiles: true}, "-- app/.b.yaml --\n" + flowConfigMap("b") + "-- app/.diffbot.yaml --\nversion: 1", "b a"},
		{deployer.Directory{}, "-- app/b.yaml --\n{apiVersion: v1, kind: Pod, metadata: {generateName: b-}}",
			"app/b.yaml:1: Pod b- has a generateName but no name, so it cannot be applied"},
		{deployer.Directory{}, "-- app/b.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {}}",
			"app/b.yaml: v1 ConfigMap a differs from the one in app/a.yaml; if they are not deployed together, name each as a path"},
	} {
		source := deployer.Source{Format: deployer.FormatDirectory, Directory: c.directory}
		if got := outcome(buildApp(t, "-- app/a.yaml --\n"+flowConfigMap("a")+c.extra, source)); got != c.want {
			t.Errorf("got %q, want %q, for:\n%s", got, c.want, c.extra)
		}
	}
}

func TestFormatsAndEmptyKustomizations(t *testing.T) {
	edited := deployer.Kustomize{Overlay: types.Kustomization{NamePrefix: "a-"}}
	for _, c := range []struct {
		archive  string
		settings deployer.Kustomize
		want     string
	}{
		{"-- app/a.yaml --\n" + flowConfigMap("a"), edited, "app: it is to be built with kustomize, but has no kustomization.yaml"},
		{"-- app --\n" + flowConfigMap("a"), edited, "app: it is a file, and must be a folder"},
		{"-- app/kustomization.yaml --\nresources: []", deployer.Kustomize{}, ""},
		{"-- app/kustomization.yaml --\nresources: []", edited, ""},
		{"-- app/kustomization.yaml --\nkind: Kustomization", deployer.Kustomize{}, "app/kustomization.yaml: kustomization.yaml is empty"},
		{"-- app/kustomization.yaml --\nunknown: field", deployer.Kustomize{Generate: true}, ""},
	} {
		if got := outcome(buildApp(t, c.archive, deployer.Source{Format: deployer.FormatKustomize, Kustomize: c.settings})); got != c.want {
			t.Errorf("got %q, want %q, for:\n%s", got, c.want, c.archive)
		}
	}
	if _, err := buildApp(t, "", deployer.Source{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gives %v", err)
	}
}

func TestImageOverrides(t *testing.T) {
	const archive = `
-- app/kustomization.yaml --
{resources: [pod.yaml], images: [{name: web, newName: mirror/web, newTag: "1"}]}
-- app/pod.yaml --
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: "web:0"}]}}
`
	for want, settings := range map[string]deployer.Kustomize{
		"web:2":        {Overlay: types.Kustomization{Images: []types.Image{{Name: "web", NewTag: "2"}}}},
		"mirror/web:2": {Overlay: types.Kustomization{Images: []types.Image{{Name: "web", NewName: "*", NewTag: "2"}}}},
		"other:1":      {Overlay: types.Kustomization{Images: []types.Image{{Name: "web", NewName: "other", NewTag: "*"}}}},
		"mirror/web:3": {Overlay: types.Kustomization{Images: []types.Image{{Name: "web", NewTag: "3"}}}, MergeImages: true},
	} {
		result, err := buildApp(t, archive, deployer.Source{Kustomize: settings})
		if err != nil {
			t.Fatal(err)
		}
		if got := manifest.Maps(result.Manifests[0].Object.Object, "spec", "containers")[0]["image"]; got != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestADeployersLabelWins(t *testing.T) {
	archive := "-- app/a.yaml --\n" + flowConfigMap("a") + "-- app/kustomization.yaml --\n{resources: [a.yaml], commonLabels: {team: own}}"
	overlay := types.Kustomization{Labels: []types.Label{{Pairs: map[string]string{"team": "forced"}, IncludeSelectors: true}}}
	result, err := buildApp(t, archive, deployer.Source{Kustomize: deployer.Kustomize{Overlay: overlay}})
	if err != nil || result.Manifests[0].GetLabels()["team"] != "forced" {
		t.Errorf("got %v, %v", manifest.Objects(result.Manifests), err)
	}
}

func TestSubstitution(t *testing.T) {
	archive := "-- app/a.yaml --\n" + flowConfigMap(`"x${SET}${TYPO}${OTHER:=y}"`)
	set := map[string]string{"SET": "a\nb"}
	for want, settings := range map[string]deployer.Substitution{
		"xaby [TYPO]":                  {Variables: set},
		"xy [SET TYPO]":                {Always: true},
		"xab${TYPO}${OTHER:=y} []":     {Variables: set, More: true},
		"x${SET}${TYPO}${OTHER:=y} []": {},
		`app: no variable is substituted, since "a-b" is no valid name: it may hold only letters, digits and _ []`: {
			Variables: map[string]string{"a-b": ""},
		},
	} {
		result, err := buildApp(t, archive, deployer.Source{Substitution: &settings})
		if got := fmt.Sprint(outcome(result, err), " ", result.Undefined); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJsonnet(t *testing.T) {
	const libraries = `
-- lib/k.libsonnet --
{named(name):: {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}}, broken():: error 'no good'}
-- app/k.libsonnet -> ../lib/k.libsonnet --
-- lib/word.txt --
-- app/out -> ../../outside --
-- .git/config --
-- app/main.jsonnet --
local k = import 'k.libsonnet';
`
	settings := &deployer.Jsonnet{
		Libraries: []string{"lib"},
		ExtVars:   []deployer.JsonnetVariable{{Name: "text", Value: "1 + 1"}},
		TLAs:      []deployer.JsonnetVariable{{Name: "code", Value: "1 + 1", Code: true}},
	}
	for program, want := range map[string]string{
		"function(code) [k.named(std.extVar('text')), k.named('n%d' % code)]":            "1 + 1 n2",
		"{apiVersion: 'v1', kind: 'List', items: [k.named('a' + importstr 'word.txt')]}": "a",
		"k.broken()":                  "app/k.libsonnet:1: Jsonnet: no good",
		"\n{a: 1 'CANARY'}":           "app/main.jsonnet:3: Jsonnet: Expected a comma before next field",
		"{} 'CANARY'":                 "app/main.jsonnet:2: Jsonnet: Did not expect: STRING_SINGLE",
		"{a: 1}":                      "app/main.jsonnet: in its output: not a Kubernetes object: it has no apiVersion and no kind",
		"local f(n) = f(n + 1); f(0)": "app/main.jsonnet:2: Jsonnet: max stack frames exceeded.",
		"importstr '/outside'":        "app/main.jsonnet:2: Jsonnet: cannot read /outside: it is outside the repository",
		"importstr '../../outside'":   "app/main.jsonnet:2: Jsonnet: cannot read ../../outside: it is outside the repository",
		"importstr 'out'":             "app/main.jsonnet:2: Jsonnet: cannot read out: it is outside the repository",
		"importstr '../.git/config'":  "app/main.jsonnet:2: Jsonnet: cannot read ../.git/config: it is inside .git",
	} {
		source := deployer.Source{Format: deployer.FormatDirectory, Directory: deployer.Directory{LikeArgoCD: true, Jsonnet: settings}}
		if got := outcome(buildApp(t, libraries+program, source)); got != want {
			t.Errorf("%s gives %q, want %q", program, got, want)
		}
	}
}

func TestEveryFormOfTooManyObjectsIsRefused(t *testing.T) {
	each := func(count int, format string) string {
		var out strings.Builder
		for i := range count {
			out.WriteString(strings.ReplaceAll(format, "@", fmt.Sprint(i)))
		}
		return out.String()
	}
	const past = manifest.MaxObjects + 1
	const listsAll = "-- app/kustomization.yaml --\nresources: [all.yaml]\n"
	list := "-- app/all.yaml --\napiVersion: v1\nkind: List\nitems:\n" + each(past, "- "+flowConfigMap("a@"))
	doubling := "-- app/kustomization.yaml --\nresources: [../0]\n-- 40/kustomization.yaml --\nresources: []\n"
	for i := range 40 {
		doubling += fmt.Sprintf("-- %d/kustomization.yaml --\nresources: [../%d, ../%[2]d/]\n", i, i+1)
	}
	for name, archive := range map[string]string{
		"overlays of a base": "-- base/kustomization.yaml --\nresources: [all.yaml]\n-- base/all.yaml --\n" + each(500,
			"---\n"+flowConfigMap("a@")) +
			"-- app/kustomization.yaml --\nresources:\n" + each(41, "- ../overlay@\n") +
			each(41, "-- overlay@/kustomization.yaml --\n{namespace: n@, resources: [../base]}\n"),
		"a list":              listsAll + list,
		"a plain list":        list,
		"a list of one alias": listsAll + "-- app/all.yaml --\nkind: List\nitems:\n- &a " + flowConfigMap("a") + each(past, "- *a\n"),
		"documents":           listsAll + "-- app/all.yaml --\n" + each(past, "---\nkind: ConfigMap\n"),
		"a file for each":     "-- app/kustomization.yaml --\nresources:\n" + each(past, "- @.yaml\n"),
		"generators":          "-- app/kustomization.yaml --\nconfigMapGenerator:\n" + each(past, "- name: a@\n"),
		"folders without end": doubling,
		"files": "-- app/kustomization.yaml --\nresources:\n" + each(201, "- @.yaml\n") + each(201,
			"-- app/@.yaml --\n"+each(100, "kind: A\n---\n")),
	} {
		if got := outcome(buildApp(t, archive, deployer.Source{})); !strings.HasSuffix(got, manifest.ErrTooMany.Error()) {
			t.Errorf("%s: got %.200s", name, got)
		}
	}
}

func TestASourceFromElsewhereNamesNoFileOfTheRepository(t *testing.T) {
	request := Request{
		Source:   deployer.Source{From: fetch.Ref{Kind: fetch.Git, Revision: "v1"}, Path: "app"},
		NoRemote: "fetching is off",
		Pinned: func(_ context.Context, commit string) (fs.FS, error) {
			return filetest.FS("-- app/a.yaml --\n" + flowConfigMap(commit) + "-- app/b.yaml --\na: b"), nil
		},
	}
	result, err := buildRequest(t, request)
	invalid, _ := errors.AsType[*Error](err)
	if invalid == nil || invalid.File != "" || !strings.HasPrefix(invalid.Message, "in this repository at v1: app/b.yaml:1: ") {
		t.Errorf("got %v", err)
	}
	if outcome(result, nil) != "v1" || result.Manifests[0].Origin != (manifest.Origin{}) || result.Files != nil {
		t.Errorf("got %+v", result)
	}
	request.Source.From.URL = "http://127.0.0.1:1/fleet"
	_, err = buildRequest(t, request)
	if !IsUnavailable(err) || !strings.HasSuffix(err.Error(), "cannot be fetched: fetching is off") {
		t.Errorf("got %v", err)
	}
}

func TestCommonMetadataChangesNoSharedManifest(t *testing.T) {
	generated, _ := manifest.Read("", []byte(flowConfigMap("a, labels: {own: a}")))
	source := deployer.Source{Format: deployer.FormatGenerated, Generated: generated, Labels: map[string]string{"team": "b"}}
	result, err := buildRequest(t, Request{Source: source})
	if got := fmt.Sprint(result.Manifests[0].GetLabels(), generated[0].GetLabels(), err); got != "map[own:a team:b] map[own:a] <nil>" {
		t.Errorf("got %s", got)
	}
}
