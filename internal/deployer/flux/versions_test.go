package flux

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func running(name, tag, args string) string {
	return "Deployment " + name + " spec: {template: {spec: {containers: [{image: 'ghcr.io/fluxcd/" + name + tag + "', args: [" + args + "]}]}}}"
}

func environmentOf(t *testing.T, lines ...string) repository {
	t.Helper()
	var env repository
	for _, line := range lines {
		env.objects = append(env.objects, brief(t, line))
	}
	return env
}

func TestStrictSubstitutionFollowsWhatTheRepositoryShows(t *testing.T) {
	const optOut = "--feature-gates=StrictPostBuildSubstitutions=false"
	patch := func(target string) string {
		return "kustomize: {patches: [{target: {kind: Deployment, name: '" + target + "'}, patch: '[{op: add, path: /x/-, value: " + optOut + "}]'}]}"
	}
	instance := func(distribution, more string) string {
		return "FluxInstance flux spec: {distribution: {" + distribution + "}, " + more + "}"
	}
	release := func(chart, version, values string) string {
		return "HelmRelease flux spec: {chart: {spec: {chart: " + chart + ", version: " + version +
			", sourceRef: {kind: HelmRepository, name: charts}}}, values: {" + values + "}}"
	}
	for want, objects := range map[deployer.Feature][]string{
		deployer.FeatureOn: {
			running(kustomizeController, ":v1.9.0-fips@sha256:ab", ""),
			running(kustomizeController, ":v1.3.0", "--feature-gates, 'A=false,StrictPostBuildSubstitutions=true'"),
			instance("version: v2.9.1", ""),
			instance("version: 2.9.x", patch(helmController)),
			instance("version: 2.x, artifact: 'oci://example.com/manifests:latest'", ""),
			instance("version: 2.x, artifact: 'oci://example.com/manifests:v0.53.0'", ""),
			release("flux-instance", "0.58.1", ""),
			release("flux2", "2.18.3", "kustomizeController: {tag: v1.9.0}"),
		},
		deployer.FeatureOff: {
			running(kustomizeController, ":v1.8.5", ""),
			running(kustomizeController, "@sha256:ab", optOut+", --feature-gates=Other=true"),
			instance("version: 2.9.x", patch("(kustomize|helm)-controller")),
			instance("version: 2.8.x, artifact: 'oci://example.com/manifests:latest'", ""),
			instance("version: 2.x, artifact: 'oci://example.com/manifests:v0.52.0'", ""),
			release("flux-instance", "0.58.1", "instance: {distribution: {version: 2.6.4}}"),
			release("flux2", "2.18.3", ""),
		},
		deployer.FeatureUnknown: {
			running(helmController, ":v1.6.3", ""),
			running(kustomizeController, "@sha256:ab", ""),
			instance("version: 2.x", ""),
			instance("version: '${FLUX}', artifact: 'oci://example.com/manifests:latest'", ""),
			release("flux2", "2.x", ""),
		},
	} {
		for _, line := range objects {
			env := environmentOf(t, line, "HelmRepository charts spec: {url: 'https://example.com'}")
			if got := strictSubstitution(t.Context(), env); got != want {
				t.Errorf("%s: got %d, want %d", line, got, want)
			}
		}
	}
	disagreeing := environmentOf(t, running(kustomizeController, ":v1.8.5", ""), instance("version: 2.9.x", ""))
	if got := strictSubstitution(t.Context(), disagreeing); got != deployer.FeatureUnknown {
		t.Errorf("two installations that disagree: got %d", got)
	}
}

func TestTheMethodOfAReleaseFollowsItsController(t *testing.T) {
	const helm3Defaults = "--feature-gates=UseHelm3Defaults=true"
	type method struct{ clientSide, installIsOpen, upgradeIsOpen bool }
	for _, test := range []struct {
		tag, args, spec string
		want            method
	}{
		{":v1.4.5", "", "upgrade: {serverSideApply: enabled}", method{clientSide: true}},
		{":v1.6.3", helm3Defaults, "", method{clientSide: true}},
		{":v1.6.3", helm3Defaults, "upgrade: {serverSideApply: enabled}", method{}},
		{":v1.6.3", "", "", method{upgradeIsOpen: true}},
		{":latest", "", "", method{installIsOpen: true, upgradeIsOpen: true}},
	} {
		features := findHelmFeatures(t.Context(), environmentOf(t, running(helmController, test.tag, test.args)))
		spec, err := decodeRelease(brief(t, "HelmRelease web spec: {"+test.spec+"}").Object)
		onlyIf := features.serverSideOnlyIf(spec)
		got := method{features.isClientSide(spec), onlyIf.Install != "", onlyIf.Upgrade != ""}
		if err != nil || got != test.want {
			t.Errorf("%+v: got %+v, %v", test, got, err)
		}
	}
}
