package worker

import (
	"context"
	"errors"
	"os"
	"syscall"
	"testing"
)

// killItself ends its own process as the kernel would, if its download says so.
var killItself = Define("kill", func(parent *Parent, _ struct{}) string {
	answer, _ := parent.Download("fate")
	if string(answer) == "die" {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	return string(answer)
})

func init() { killItself.Register() }

func TestAKilledJobIsTriedOnceMore(t *testing.T) {
	pool := newPool(t)
	for kills, want := range map[int]error{1: nil, 2: ErrKilled} {
		tries := 0
		access := &Access{Download: func(context.Context, string) ([]byte, error) {
			tries++
			if tries <= kills {
				return []byte("die"), nil
			}
			return []byte("live"), nil
		}}
		if _, err := killItself.Run(t.Context(), pool, access, struct{}{}); !errors.Is(err, want) || tries != 2 {
			t.Errorf("%d kills give %v after %d tries", kills, err, tries)
		}
	}
}
