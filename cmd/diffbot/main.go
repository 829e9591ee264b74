// Command diffbot says what merging a change will do to a Kubernetes cluster.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/org/diffbot/diff/sandbox"
	"github.com/org/diffbot/internal/cli"
	"github.com/org/diffbot/internal/predict"
)

// version is set when a release is linked.
var version string

func main() {
	// A run is short, so it trades some memory for fewer collections.
	debug.SetGCPercent(200)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	status := cli.Run(ctx, os.Args[1:], cli.Env{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Version: version,
		Sandboxes: predict.Sandboxes{
			Versions: sandbox.Versions,
			Start:    func(ctx context.Context, version string) (predict.Server, error) { return sandbox.Start(ctx, version) },
		},
	})
	stop()
	os.Exit(status)
}
