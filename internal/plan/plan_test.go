package plan

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// build reads objects written as "Kind namespace/name". A kind that starts with "Widget" or "Cluster" is a custom one.
func build(objects ...string) *Build {
	b := &Build{}
	for _, text := range objects {
		kind, path, _ := strings.Cut(text, " ")
		o := &manifest.Object{}
		o.SetAPIVersion("v1")
		if strings.HasPrefix(kind, "Widget") || strings.HasPrefix(kind, "Cluster") {
			o.SetAPIVersion("example.com/v1")
		}
		o.SetKind(kind)
		namespace, name, namespaced := strings.Cut(path, "/")
		if !namespaced {
			namespace, name = "", path
		}
		o.SetNamespace(namespace)
		o.SetName(name)
		b.Manifests = append(b.Manifests, &manifest.Manifest{Object: o})
	}
	return b
}

func root(path string, base, head *Build) Input {
	return Input{Target: Target{Name: path, Path: path, Settings: Settings{Mode: diff.ModeSandbox}}, Base: base, Head: head}
}

type fixed deployer.Policy

func (f fixed) Policy(*manifest.Object) deployer.Policy { return deployer.Policy(f) }

// deployed gives a root a deployer in a bootstrapped cluster.
func deployed(in Input, cluster string, policy deployer.Policy) Input {
	in.Deployer = &manifest.ID{GroupKind: schema.GroupKind{Kind: "App"}, Name: in.Path}
	in.Locations = append(in.Locations, At("clusters/"+cluster, true))
	for _, side := range []*Build{in.Base, in.Head} {
		if side != nil {
			side.App.Sync = fixed(policy)
		}
	}
	return in
}

// shown prints the pairs as "target: +added -removed =kept ~stays".
func shown(made Plan) string {
	var lines []string
	for _, target := range made.Targets {
		line := target.Name + ":"
		for _, pair := range target.Pairs {
			mark := "="
			switch {
			case pair.Base == nil:
				mark = "+"
			case pair.Keep != "":
				mark = "~"
			case pair.Head == nil:
				mark = "-"
			}
			line += fmt.Sprintf(" %s%s", mark, strings.TrimPrefix(pair.ID.Namespace+"/"+pair.ID.Name, "/"))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

const claim = "PersistentVolumeClaim shop/data"

func TestPairs(t *testing.T) {
	inShop := build("ConfigMap a", "Namespace b", "Widget c", "ClusterIssuer other/d")
	inShop.App.Namespace = "shop"
	incomplete := build("ConfigMap a")
	incomplete.Incomplete = true
	emptied := build()
	emptied.App.NoAllowEmpty = "it would prune everything"
	included := root("base", build(claim), nil)
	included.Included = true
	twoClusters := deployed(root("shared", build(claim), build()), "prod", deployer.Policy{})
	twoClusters.Locations = append(twoClusters.Locations, At("clusters/staging", true))

	for name, c := range map[string]struct {
		inputs []Input
		want   string
	}{
		"the deployer's namespace is for kinds that have one": {[]Input{root("a", nil, inShop)}, "a: +d +shop/a +b +shop/c"},
		"no namespace is the default one": {
			[]Input{root("a", build("ConfigMap x"), build("ConfigMap default/x"))}, "a: =default/x"},
		"a new hash is a rename": {
			[]Input{root("a", build("ConfigMap x-2222222222"), build("ConfigMap x-4444444444"))}, "a: =default/x-4444444444"},
		"what a broken head lacks is not removed": {[]Input{root("a", build("ConfigMap a", claim), incomplete)}, "a: =default/a"},
		"the last objects are kept":               {[]Input{root("a", build(claim), emptied)}, "a: ~shop/data"},
		"a root that is taken up deletes nothing": {[]Input{included}, "base:"},
		"a move": {
			[]Input{root("one", build(claim), build()), root("two", build(), build(claim))}, "one:; two: =shop/data"},
		"a move with an implied namespace": {
			[]Input{root("one", build("Secret x"), build()), root("two", build(), build("Secret default/x"))}, "one:; two: =default/x"},
		"no move between environments": {
			[]Input{root("overlays/dev", build(claim), build()), root("overlays/prod", build(), build(claim))},
			"overlays/dev: -shop/data; overlays/prod: +shop/data"},
		"no move between roots that hold the same object": {
			[]Input{root("a", build(claim, "Secret x"), build("Secret x")), root("b", build("Secret x"), build(claim, "Secret x"))},
			"a: -shop/data =default/x; b: +shop/data =default/x"},
		"a renamed overlay": {
			[]Input{root("overlays/prod", build(claim), nil), root("overlays/production", nil, build(claim))},
			"overlays/prod:; overlays/production: =shop/data"},
		"a move from a folder that tells only the stage": {
			[]Input{root("apps/shop-test", build(claim), nil), root("overlays/eu-test", build(), build(claim))},
			"apps/shop-test:; overlays/eu-test: =shop/data"},
		"a move to a folder that tells only the stage": {
			[]Input{root("overlays/eu-test", build(claim), build()), root("apps/shop-test", nil, build(claim))},
			"overlays/eu-test:; apps/shop-test: =shop/data"},
		"no move to a cluster of another stage": {
			[]Input{root("apps/shop-test", build(claim), nil), root("overlays/eu-prod", build(), build(claim))},
			"apps/shop-test: -shop/data; overlays/eu-prod: +shop/data"},
		"no move between two clusters of one stage": {
			[]Input{root("overlays/test", build(claim), build()), root("overlays/eu-test", build(), build(claim))},
			"overlays/test: -shop/data; overlays/eu-test: +shop/data"},
		"a replaced cluster": {
			[]Input{root("clusters/prod-eu", build(claim), nil), root("clusters/prod-us", nil, build(claim))},
			"clusters/prod-eu: -shop/data; clusters/prod-us: +shop/data"},
		"a move in one of two clusters is a delete in the other": {
			[]Input{twoClusters, deployed(root("own", build(), build(claim)), "prod", deployer.Policy{})}, "shared: -shop/data; own: =shop/data"},
		"what a second deployer keeps deploying is not deleted": {
			[]Input{
				deployed(root("a", build(claim), build()), "prod", deployer.Policy{}),
				deployed(root("b", build(claim), build(claim)), "prod", deployer.Policy{}),
			}, "a:; b: =shop/data"},
		"a removed app goes by whether it orphans": {
			[]Input{
				deployed(root("a", build(claim), nil), "prod", deployer.Policy{Prune: deployer.PrunePolicy{Disabled: "off"}}),
				deployed(root("b", build("Secret x"), nil), "prod", deployer.Policy{Prune: deployer.PrunePolicy{Orphan: "no finalizer"}}),
			}, "a: -shop/data; b: ~default/x"},
	} {
		if got := shown(Make(c.inputs)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAMoveFromAnOwnerThatPrunesIsARace(t *testing.T) {
	many := []string{"ConfigMap a", "ConfigMap b", "ConfigMap c", "ConfigMap d", "ConfigMap e", claim}
	for _, noPrune := range []string{"", "pruning is off"} {
		made := Make([]Input{
			deployed(root("one", build(many...), build("Secret x")), "prod", deployer.Policy{Prune: deployer.PrunePolicy{Disabled: noPrune}}),
			deployed(root("two", build(), build(many...)), "prod", deployer.Policy{}),
		})
		warnings := fmt.Sprint(made.Targets[0].Warnings)
		if warned := strings.Contains(warnings, claim); warned != (noPrune == "") || len(made.Targets[0].Moves) != 1 {
			t.Errorf("with NoPrune %q: warnings %q, moves %q", noPrune, warnings, made.Targets[0].Moves)
		}
	}
}

func TestAReinstallRecreatesWhatIsNotKept(t *testing.T) {
	for _, orphan := range []string{"", "Helm keeps it"} {
		in := deployed(root("a", build(claim), build(claim)), "prod", deployer.Policy{Prune: deployer.PrunePolicy{Orphan: orphan}})
		in.Base.App.Installation, in.Head.App.Installation = "old", "new"
		target := Make([]Input{in}).Targets[0]
		if target.Pairs[0].Reinstalled != (orphan == "") || len(target.Notes) != 1 || target.Notes[0].Code != finding.Reinstalls.Code {
			t.Errorf("with Orphan %q: got %+v and %v", orphan, target.Pairs[0], target.Notes)
		}
	}
}

func TestARootWithNoEnvironmentIsInEveryCluster(t *testing.T) {
	made := Make([]Input{
		root("infra", nil, build("Secret shared")),
		deployed(root("a", nil, build(claim)), "prod", deployer.Policy{}),
		deployed(root("b", nil, build(claim)), "staging", deployer.Policy{}),
	})
	var got []string
	for _, cluster := range made.Clusters {
		for _, target := range cluster.Targets {
			got = append(got, cluster.Name+":"+target.Name)
		}
	}
	if want := "prod:a prod:infra staging:b staging:infra"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASelectorGoesByTheHeadsLabels(t *testing.T) {
	in := root("a", build("Secret gains", "Secret loses", "Secret gone"), build("Secret gains", "Secret loses"))
	team := labels.Set{"team": "a"}
	in.Base.Manifests[1].SetLabels(team)
	in.Base.Manifests[2].SetLabels(team)
	in.Head.Manifests[0].SetLabels(team)
	in.Overrides.Selector = team.AsSelector()
	if got, want := shown(Make([]Input{in})), "a: =default/gains -default/gone"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
