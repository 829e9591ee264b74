package images

import (
	"slices"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/fetch"
)

// A Mask returns a copy of one of a pair's manifests, without the values that a report hides.
type Mask func(*plan.Target, *plan.Pair, *manifest.Manifest) *manifest.Object

// A use is an object's need for an image that its cluster did not need before.
type use struct {
	question
	target *plan.Target
	pair   *plan.Pair
	text   string
}

// A question is whether an image exists. former is the base's version of the same repository, or is empty.
type question struct {
	image  fetch.Image
	former string
}

// newUses returns those of a cluster whose images may be sent to a registry.
func newUses(cluster *plan.Cluster, mask Mask) []use {
	var uses []use
	var base *baseImages
	for _, target := range cluster.Targets {
		for _, pair := range target.Pairs {
			if target.Unselected || !pair.Edited() || !mayPull(target, pair) || len(imagesOf(pair.Head.Object)) == 0 {
				continue
			}
			if base == nil {
				base = readBase(cluster, mask)
			}
			for _, image := range knownImages(target, pair, pair.Head, mask) {
				if former, isNew := base.former(image.Image, pair); isNew {
					uses = append(uses, use{question{image.Image, former}, target, pair, image.text})
				}
			}
		}
	}
	return uses
}

// mayPull reports whether the sync is known to apply a head that it did not apply before, and that starts pods.
func mayPull(target *plan.Target, pair *plan.Pair) bool {
	if pair.Head == nil || pair.Head.Assumed != "" || pair.Base == nil && target.BaseUnknown != "" {
		return false
	}
	policy := pair.Policy.Apply
	isLeftAlone := policy.CreateOnly != "" && pair.Base != nil
	isPassedOver := pair.Upgraded && policy.NotOnUpgrade != "" || !pair.Upgraded && policy.NotOnInstall != ""
	isIdle := workload.Is(pair.ID.GroupKind) && workload.Replicas(pair.Head.Object) == 0
	return !policy.Skipped() && !isLeftAlone && !isPassedOver && !isIdle
}

// knownImages returns the images of a manifest that are neither hidden nor made up, and that the deployer applies.
func knownImages(target *plan.Target, pair *plan.Pair, m *manifest.Manifest, mask Mask) []named {
	unknown := slices.Concat(m.RandomFields, m.LookupFields)
	if compare := pair.Policy.Compare; compare.RespectIgnoreDifferences && pair.Base != nil {
		unknown = append(unknown, compare.IgnoreDifferences...)
	}
	shown := mask(target, pair, m)
	paths, _ := field.ParseAll(unknown...) // The renderers and the deployers have checked them.
	for _, path := range paths {
		path.Remove(shown.Object)
	}
	written := imagesOf(m.Object)
	return slices.DeleteFunc(imagesOf(shown), func(image named) bool { return !slices.Contains(written, image) })
}

// baseImages are the images that a cluster's targets have in the base.
type baseImages struct {
	mask Mask
	// users holds the objects that use each repository.
	users map[string][]user
}

type user struct {
	target  *plan.Target
	pair    *plan.Pair
	version string
}

func readBase(cluster *plan.Cluster, mask Mask) *baseImages {
	base := &baseImages{mask: mask, users: map[string][]user{}}
	for _, target := range cluster.Targets {
		for _, pair := range target.Pairs {
			object, _ := pair.Objects()
			for _, image := range imagesOf(object) {
				repository := image.Repository.Name()
				base.users[repository] = append(base.users[repository], user{target, pair, image.Version})
			}
		}
	}
	return base
}

// former returns the base's version of an image's repository, by preference the pair's own. It returns false
// if the base has this very image, or if that version is hidden.
func (b *baseImages) former(image fetch.Image, pair *plan.Pair) (version string, isNew bool) {
	users := b.users[image.Repository.Name()]
	if len(users) == 0 {
		return "", true
	}
	if slices.ContainsFunc(users, func(u user) bool { return u.version == image.Version }) {
		return "", false
	}
	u := users[max(0, slices.IndexFunc(users, func(u user) bool { return u.pair == pair }))]
	image.Version = u.version
	known := knownImages(u.target, u.pair, u.pair.Base, b.mask)
	return u.version, slices.ContainsFunc(known, func(other named) bool { return other.Image == image })
}
