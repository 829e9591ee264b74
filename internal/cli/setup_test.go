package cli

import (
	"os"
	"testing"

	"github.com/org/diffbot/internal/nettest"
)

func TestMain(m *testing.M) {
	nettest.Isolate(func(key, value string) { _ = os.Setenv(key, value) })
	m.Run()
}
