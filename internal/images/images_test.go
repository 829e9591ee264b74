package images

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/report"
	"github.com/org/diffbot/internal/source/fetch"
)

func decode(t *testing.T, text string) *manifest.Manifest {
	t.Helper()
	objects, err := manifest.Decode([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return &manifest.Manifest{Object: objects[0]}
}

func TestTheImagesOfAnObject(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, spec, want string }{
		{"v1", "Pod", "{initContainers: [{image: init}], containers: [{image: 'web:1'}, {image: 'docker.io/library/web:1'}]}", "init web:1"},
		{"v1", "Pod", "{volumes: [{image: {reference: 'model:1'}}]}", "model:1"},
		{"v1", "Pod", "{containers: [{image: 'web:1', imagePullPolicy: Never}, {image: auto}]}", ""},
		{"v1", "Pod", "{containers: [{image: 'web:IMAGE_TAG'}, {image: 'web:set-by-ci'}, {image: 'web:${TAG}'}]}", ""},
		{"v1", "Pod", "{containers: [{image: 'example.com/web:1'}, {image: 'hub.example.org/web:1'}]}", ""},
		{"postgresql.cnpg.io/v1", "Cluster", "{imageName: 'postgres:17'}", "postgres:17"},
		{"ceph.rook.io/v1", "CephCluster", "{cephVersion: {image: 'ceph:v19'}}", "ceph:v19"},
		{"argoproj.io/v1alpha1", "Rollout", "{template: {spec: {containers: [{image: 'web:1'}]}}}", "web:1"},
		{"operator.victoriametrics.com/v1beta1", "VMAgent", "{image: {repository: vm/agent, tag: v1}}", "vm/agent:v1"},
		{"monitoring.coreos.com/v1", "Prometheus", "{image: 'registry.test:5000/prometheus', version: v3}", ""},
		{"kafka.strimzi.io/v1", "KafkaConnect", "{build: {output: {image: 'connect:1'}}}", ""},
		{"argoproj.io/v1alpha1", "Application", "{source: {helm: {valuesObject: {image: 'web:1'}}}}", ""},
		{"kyverno.io/v1", "ClusterPolicy", "{rules: [{validate: {pattern: {image: 'web:1'}}}]}", ""},
	} {
		var got []string
		for _, image := range imagesOf(decode(t, "{apiVersion: "+c.apiVersion+", kind: "+c.kind+", metadata: {name: a}, spec: "+c.spec+"}").Object) {
			got = append(got, image.text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s %s: got %q, want %q", c.kind, c.spec, got, c.want)
		}
	}
}

func TestWhatIsSentToTheRegistry(t *testing.T) {
	const image = "spec.template.spec.containers[*].image"
	for _, c := range []struct {
		name, from, to string
		edit           func(*plan.Target, *plan.Pair)
		// want are the tags that are asked for.
		want string
	}{
		{name: "once for all clusters", from: "old", to: "new", want: "new old"},
		{name: "the base has it", from: "new", to: "new", edit: func(_ *plan.Target, p *plan.Pair) { p.Head.SetLabels(map[string]string{"a": "b"}) }},
		{name: "a Secret's value", from: "old", to: "CANARY-4f9a"},
		{name: "a Secret's value in the base", from: "CANARY-4f9a", to: "new"},
		{name: "a hidden field", from: "old", to: "new", edit: func(_ *plan.Target, p *plan.Pair) { p.Head.SecretFields = []string{image} }},
		{name: "a lookup", from: "old", to: "new", edit: func(_ *plan.Target, p *plan.Pair) { p.Head.LookupFields = []string{image} }},
		{name: "guessed values", from: "old", to: "new", edit: func(_ *plan.Target, p *plan.Pair) { p.Head.Assumed = "a guess" }},
		{name: "skipped", from: "old", to: "new", edit: func(_ *plan.Target, p *plan.Pair) { p.Policy.Apply.Skip = "it is told to" }},
		{name: "no replicas", from: "old", to: "new", edit: func(_ *plan.Target, p *plan.Pair) {
			manifest.Map(p.Head.Object.Object, "spec")["replicas"] = int64(0)
		}},
		{name: "no base", from: "old", to: "new", edit: func(target *plan.Target, p *plan.Pair) {
			p.Base = nil
			target.BaseUnknown = "the base does not build"
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var mu sync.Mutex
			var asked []string
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				if r.Method == http.MethodHead {
					asked = append(asked, path.Base(r.URL.Path))
				}
				if path.Base(r.URL.Path) == "new" {
					http.NotFound(w, r)
				}
			}))
			deployment := func(tag string) *manifest.Manifest {
				return decode(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, "+
					"spec: {template: {spec: {containers: [{name: web, image: '"+server.Listener.Addr().String()+"/web:"+tag+"'}]}}}}")
			}
			login := decode(t, "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: CANARY-4f9a}}")
			var clusters []*plan.Cluster
			var targets []*plan.Target
			for range 2 {
				pair := &plan.Pair{ID: deployment(c.to).ID(), Base: deployment(c.from), Head: deployment(c.to)}
				target := &plan.Target{Pairs: []*plan.Pair{pair, {ID: login.ID(), Base: login, Head: login}}}
				if c.edit != nil {
					c.edit(target, pair)
				}
				targets = append(targets, target)
				clusters = append(clusters, &plan.Cluster{Targets: []*plan.Target{target}})
			}
			fetcher := fetch.New(fetch.Options{CacheDir: t.TempDir(), Fork: true})
			defer fetcher.Close()

			lookup := Start(t.Context(), clusters, report.Masker(targets, report.Options{}), fetcher.Registries())
			<-lookup.done
			findings := lookup.Findings(nil)
			server.Close()
			if !slices.Equal(asked, strings.Fields(c.want)) {
				t.Errorf("asked for %q, want %q", asked, c.want)
			}
			if isNoted := len(findings) == len(clusters); isNoted != (c.want != "") {
				t.Errorf("got the findings %v", findings)
			}
		})
	}
}

func TestARegistryThatDoesNotAnswerGetsFewQuestionsAndHoldsUpNoOther(t *testing.T) {
	var waiting atomic.Int32
	full := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodHead {
			return
		}
		if waiting.Add(1) == atOnce {
			close(full)
		}
		<-r.Context().Done()
	}))
	defer silent.Close()
	answering := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) == "new" {
			http.NotFound(w, r)
		}
	}))
	defer answering.Close()

	target := &plan.Target{}
	for i, server := range append(slices.Repeat([]*httptest.Server{silent}, 2*atOnce), answering) {
		const format = "{apiVersion: v1, kind: Pod, metadata: {name: web%d}, spec: {containers: [{image: '%s/web%[1]d:%[3]s'}]}}"
		pod := func(tag string) *manifest.Manifest {
			return decode(t, fmt.Sprintf(format, i, server.Listener.Addr(), tag))
		}
		target.Pairs = append(target.Pairs, &plan.Pair{ID: pod("new").ID(), Base: pod("old"), Head: pod("new")})
	}
	targets := []*plan.Target{target}
	fetcher := fetch.New(fetch.Options{CacheDir: t.TempDir(), Fork: true})
	defer fetcher.Close()

	lookup := Start(t.Context(), []*plan.Cluster{{Targets: targets}}, report.Masker(targets, report.Options{}), fetcher.Registries())
	<-full
	findings := lookup.Findings(nil)
	if len(findings) != 1 || findings[0].Pair != target.Pairs[2*atOnce] {
		t.Errorf("got the findings %v", findings)
	}
	<-lookup.done
	if got := waiting.Load(); got != atOnce {
		t.Errorf("the registry got %d questions, want %d", got, atOnce)
	}
}
