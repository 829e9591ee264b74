package flux

import (
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/org/diffbot/internal/deployer"
)

// A distribution is a release of Flux, with a version of each controller in it.
type distribution struct {
	flux, kustomizeController, helmController string
	// operator is the first version of the Flux Operator and its manifests to hold it.
	operator string
}

// distributions are those that differ in what is modelled here, the newest first. The first stands for
// all later ones too, and the last for all earlier ones.
var distributions = []distribution{
	{"2.9.0", "1.9.0", "1.6.0", "0.53.0"},
	{"2.8.8", "1.8.5", "1.5.5", "0.50.0"},
	{"2.8.0", "1.8.0", "1.5.0", "0.42.0"},
	{"2.7.0", "1.7.0", "1.4.0", "0.30.0"},
}

// upTo leaves out the distributions in which a part is newer than a version. The oldest always stays.
func upTo(all []distribution, version *semver.Version, part func(distribution) string) []distribution {
	for len(all) > 1 && !deployer.AtLeast(version, part(all[0])) {
		all = all[1:]
	}
	return all
}

// inRange returns the distributions that a range of Flux's versions allows, or all if it is no range.
func inRange(text string) []distribution {
	const lastMinor, lastPatch = 30, 99
	constraint, err := semver.NewConstraint(text)
	if err != nil {
		return distributions
	}
	var allowed []distribution
	for minor := lastMinor; minor >= 0; minor-- {
		for _, patch := range []uint64{lastPatch, 0} {
			if version := semver.New(2, uint64(minor), patch, "", ""); constraint.Check(version) {
				allowed = append(allowed, upTo(distributions, version, func(d distribution) string { return d.flux })[0])
			}
		}
	}
	if len(allowed) == 0 {
		return distributions
	}
	return slices.Compact(allowed)
}

func controllersOf(all []distribution, name string, gates map[string]bool) []controller {
	var controllers []controller
	for _, d := range all {
		version := d.kustomizeController
		if name == helmController {
			version = d.helmController
		}
		controllers = append(controllers, controller{semver.MustParse(version), gates})
	}
	return controllers
}

// strictSubstitution says whether kustomize-controller fails on a variable that has no value and no default.
func strictSubstitution(ctx context.Context, env deployer.Environment) deployer.Feature {
	return deployer.FeatureOf(findControllers(ctx, env, kustomizeController), func(c controller) bool {
		return c.gate("StrictPostBuildSubstitutions", deployer.AtLeast(c.version, "1.9.0"))
	})
}

// helmFeatures are the ways in which the versions and settings of helm-controller differ.
type helmFeatures struct {
	// canApplyServerSide came with Helm 4, and installsServerSide is its default.
	canApplyServerSide, installsServerSide deployer.Feature
	postRendersHooks                       deployer.Feature
	nullRemovesDefault                     deployer.Feature
}

func findHelmFeatures(ctx context.Context, env deployer.Environment) helmFeatures {
	controllers := findControllers(ctx, env, helmController)
	defaultSince := func(version string) deployer.Feature {
		return deployer.FeatureOf(controllers, func(c controller) bool {
			return deployer.AtLeast(c.version, version) && !c.gate("UseHelm3Defaults", false)
		})
	}
	return helmFeatures{
		canApplyServerSide: deployer.FeatureOf(controllers, func(c controller) bool { return deployer.AtLeast(c.version, "1.5.0") }),
		installsServerSide: defaultSince("1.5.0"),
		postRendersHooks:   defaultSince("1.6.0"),
		// 1.5.5 is the first with Helm 4.2.
		nullRemovesDefault: deployer.FeatureOf(controllers, func(c controller) bool { return !deployer.AtLeast(c.version, "1.5.5") }),
	}
}

// isClientSide reports whether a release is known never to be applied server-side.
func (f helmFeatures) isClientSide(r release) bool {
	install, upgrade := r.GetInstall().ServerSideApply, r.GetUpgrade().ServerSideApply
	switch {
	case f.canApplyServerSide == deployer.FeatureOff, upgrade == helmv2.ServerSideApplyDisabled:
		return true
	case upgrade == helmv2.ServerSideApplyEnabled:
		return false
	case install != nil:
		return !*install
	}
	return f.installsServerSide == deployer.FeatureOff
}

// serverSideOnlyIf says when a release is applied server-side, as far as the repository leaves that open.
func (f helmFeatures) serverSideOnlyIf(r release) deployer.ServerSideOnlyIf {
	var onlyIf deployer.ServerSideOnlyIf
	if f.isClientSide(r) {
		return onlyIf
	}
	if f.installsServerSide == deployer.FeatureUnknown && r.GetInstall().ServerSideApply == nil {
		onlyIf.Install = "Flux is 2.8 or later, without UseHelm3Defaults"
	}
	if r.GetUpgrade().ServerSideApply != helmv2.ServerSideApplyEnabled {
		onlyIf.Upgrade = "the release was installed server-side, as by Flux 2.8 or later"
	}
	return onlyIf
}
