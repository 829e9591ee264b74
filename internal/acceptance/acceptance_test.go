package acceptance

import (
	"flag"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/org/diffbot/diff"
)

var casesDir = flag.String("cases", "../../testdata/cases", "the `folder` of the cases")

// cases returns those that apply in one of some modes. With -short it is a fixed sample of them.
func cases(t *testing.T, modes ...string) []Case {
	const sampleOneIn = 16
	return slices.DeleteFunc(Load(t, *casesDir), func(c Case) bool {
		applies := slices.ContainsFunc(c.Want(t).Modes, func(mode string) bool { return slices.Contains(modes, mode) })
		sampled := crc32.ChecksumIEEE([]byte(c.Name))%sampleOneIn == 0
		return !applies || testing.Short() && !sampled
	})
}

func TestSandbox(t *testing.T) {
	runner := NewRunner(t)
	for _, c := range cases(t, diff.ModeSandbox) {
		t.Run(c.Name, func(t *testing.T) {
			checkout := c.Unpack(t)
			compare(t, runner.Diff(t, checkout, "--mode", diff.ModeSandbox), checkout.Want)
		})
	}
}

// TestCluster really applies each base to a second server, and compares with that in the live and mirror modes.
func TestCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a second server")
	}
	cluster := startCluster(t)
	runner := NewRunner(t)
	for _, c := range cases(t, diff.ModeLive, diff.ModeMirror) {
		t.Run(c.Name, func(t *testing.T) {
			checkout := c.Unpack(t)
			cluster.deploy(t, checkout)
			for _, mode := range checkout.Want.Modes {
				if mode == diff.ModeSandbox {
					continue
				}
				t.Run(mode, func(t *testing.T) {
					compare(t, runner.Diff(t, checkout, "--mode", mode, "--kubeconfig", cluster.watched(t, mode)), checkout.Want)
				})
			}
		})
	}
}
