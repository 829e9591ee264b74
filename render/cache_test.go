package render

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/fetch"
)

const cachedTemplate = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: {{ .Values.a }}}}\n"

func cacheEntries(dir string) []string {
	entries, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	return entries
}

func TestARenderThatHoldsASecretIsNotCached(t *testing.T) {
	for generator, want := range map[string]int{"secretGenerator": 0, "configMapGenerator": 2} {
		dir := t.TempDir()
		fetcher := fetch.New(fetch.Options{CacheDir: dir})
		files := filetest.FS("-- a.yaml --\n" + flowConfigMap("a") + "-- kustomization.yaml --\nresources: [a.yaml]\n" + generator +
			": [{name: g}]")
		request := Request{Files: files, Source: deployer.Source{Path: "."}}
		first, _ := NewShared(shared.workers, fetcher).Render(t.Context(), request)
		second, err := NewShared(shared.workers, fetcher).Render(t.Context(), request)
		fetcher.Close()
		entries := cacheEntries(dir)
		if err != nil || len(entries) != want || !reflect.DeepEqual(first, second) {
			t.Errorf("a %s leaves %d entries, and the second build gives %v", generator, len(entries), err)
		}
	}
}

func TestAChartsRenderIsCachedUnlessItHoldsASecret(t *testing.T) {
	for name, c := range map[string]struct {
		more    string
		secrets []deployer.ValuePath
		entries int
	}{
		"no secret":      {entries: 2},
		"a Secret":       {more: "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}}"},
		"a secret value": {secrets: []deployer.ValuePath{{"b"}}},
	} {
		dir := t.TempDir()
		fetcher := fetch.New(fetch.Options{CacheDir: dir})
		build := func(value string) Output {
			files := filetest.FS("-- Chart.yaml --\n{apiVersion: v2, name: web, version: 1.0.0}\n-- values.yaml --\na: " + value +
				"\n-- templates/all.yaml --\n" + cachedTemplate + c.more)
			chart := deployer.Chart{Values: []deployer.Values{{YAML: "b: given"}}, SecretValues: c.secrets}
			source := deployer.Source{Path: ".", Format: deployer.FormatChart, Chart: &chart}
			result, err := NewShared(shared.workers, fetcher).Render(t.Context(), Request{Files: files, Source: source})
			if err != nil {
				t.Fatal(name, err)
			}
			return result
		}
		first, second := build("old"), build("old")
		entries := cacheEntries(dir)
		if len(entries) != c.entries || !reflect.DeepEqual(first, second) {
			t.Errorf("%s leaves %d entries, want %d and the same result twice", name, len(entries), c.entries)
		}
		if reflect.DeepEqual(first, build("new")) {
			t.Errorf("with %s, an edit of the chart's values changes nothing", name)
		}
		fetcher.Close()
	}
}

func TestABuildFromADecryptedFileIsNotCached(t *testing.T) {
	for filtered, want := range map[string]int{"app/login.env": 0, "other/login.env": 2} {
		dir := filetest.Repository(t, "-- app/a.yaml --\n"+flowConfigMap("a")+
			"-- app/kustomization.yaml --\nresources: [a.yaml]\nconfigMapGenerator: [{name: g, envs: [login.env]}]\n")
		filetest.Git(t, dir, "config", "filter.upper.clean", "tr a-z A-Z")
		filetest.Git(t, dir, "config", "filter.upper.smudge", "tr A-Z a-z")
		filetest.Commit(t, dir, "-- .gitattributes --\n"+filtered+" filter=upper\n-- app/login.env --\na=b\n-- other/login.env --\na=b\n")
		files := headTree(t, dir)
		cache := t.TempDir()
		fetcher := fetch.New(fetch.Options{CacheDir: cache})
		_, err := NewShared(shared.workers, fetcher).Render(t.Context(), Request{Files: files, Source: deployer.Source{Path: "app"}})
		fetcher.Close()
		if got := len(cacheEntries(cache)); err != nil || got != want {
			t.Errorf("with %s filtered, the build leaves %d entries and gives %v", filtered, got, err)
		}
	}
}

func TestUnusedValuesAreCachedUnlessOneMayBeSecret(t *testing.T) {
	request := func(template string, secrets ...deployer.ValuePath) Request {
		files := filetest.FS("-- Chart.yaml --\n{apiVersion: v2, name: web, version: 1.0.0}\n-- templates/all.yaml --\n" + template)
		chart := deployer.Chart{Values: []deployer.Values{{YAML: "{a: 1, stale: 2, b: 3}"}}, SecretValues: secrets}
		return Request{Files: files, Source: deployer.Source{Path: ".", Format: deployer.FormatChart, Chart: &chart}}
	}
	dir := t.TempDir()
	expect := func(base, head Request, entries int, want ...string) {
		t.Helper()
		fetcher := fetch.New(fetch.Options{CacheDir: dir})
		defer fetcher.Close()
		got := NewShared(shared.workers, fetcher).UnusedValues(t.Context(), base, head)
		if kept := len(cacheEntries(dir)); !slices.Equal(got, want) || kept != entries {
			t.Fatalf("got %q and %d entries, want %q and %d", got, kept, want, entries)
		}
	}
	contents := func() (all []string) {
		for _, name := range cacheEntries(dir) {
			content, _ := os.ReadFile(name)
			all = append(all, string(content))
		}
		return all
	}
	readsB := cachedTemplate + "# {{ .Values.b }}\n"
	readsAll := readsB + "# {{ .Values.stale }}\n"
	secret := deployer.ValuePath{"b"}
	expect(Request{}, request(readsB, secret), 0, "stale")
	expect(request(readsAll, secret), request(readsB), 0, "stale")

	expect(Request{}, request(readsB), 2, "stale")
	// A search that is done again writes its entries with another nonce.
	first := contents()
	expect(Request{}, request(readsB), 2, "stale")
	if !slices.Equal(first, contents()) {
		t.Error("the same search was done again")
	}
	expect(Request{}, request(cachedTemplate), 3, "b", "stale")

	// The base's files are inputs too.
	expect(request(readsAll), request(readsB), 5, "stale")
	fetcher := fetch.New(fetch.Options{CacheDir: dir})
	defer fetcher.Close()
	if got := NewShared(shared.workers, fetcher).UnusedValues(t.Context(), request(readsB), request(readsB)); len(got) > 0 {
		t.Errorf("got %q, which the base did not read either", got)
	}
}
