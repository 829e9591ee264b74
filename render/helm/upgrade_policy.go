package helm

import (
	"time"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// withUpgrade adds to a policy what an upgrade finds of an object, and whether an install or an upgrade passes over it.
func (s Sync) withUpgrade(o *manifest.Object, policy deployer.Policy) deployer.Policy {
	kind := manifest.KindOf(o)
	policy.Compare.AnyFinalNewline = kind == manifest.ConfigMap || kind == manifest.Secret
	policy.Apply.Expires = kind == manifest.Job && !s.CorrectsDrift && expiresSoon(o)
	switch {
	case s.Guessed:
	case IsHook(o):
		policy.Apply.NotOnInstall = whyIdle(o, "install", s.NoInstallHooks)
		policy.Apply.NotOnUpgrade = whyIdle(o, "upgrade", s.NoUpgradeHooks)
	case s.NoUpgradeCRDs && isUnderCRDs(o):
		policy.Apply.NotOnUpgrade = "upgrades are set to skip crds/"
	}
	return policy
}

// whyIdle says why an action does not run a hook, or returns "".
func whyIdle(hook *manifest.Object, action string, turnedOff bool) string {
	switch {
	case !runsOn(hook, action):
		return "it is a hook that an " + action + " does not run"
	case turnedOff:
		return "hooks are turned off for " + action + "s"
	}
	return ""
}

// expiresSoon reports whether a Job deletes itself so soon that the next upgrade is unlikely to meet it.
func expiresSoon(job *manifest.Object) bool {
	const longest = time.Hour
	seconds, isSet := manifest.Field(job.Object, "spec", "ttlSecondsAfterFinished").(int64)
	return isSet && seconds <= int64(longest/time.Second)
}
