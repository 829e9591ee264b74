// Command diffbot says what merging a change will do to a Kubernetes cluster.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/org/diffbot/diff/sandbox"
	"github.com/org/diffbot/internal/cli"
	_ "github.com/org/diffbot/internal/heap" // for its settings of the garbage collector
	"github.com/org/diffbot/internal/predict"
)

// version is set when a release is linked.
var version string

func main() {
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
