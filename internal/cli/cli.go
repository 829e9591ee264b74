// Package cli holds diffbot's commands: flags in, a pipeline run, a view and an exit status out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/predict"
)

// Env is the process's surroundings.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Version        string
	Sandboxes      predict.Sandboxes
}

// An app is one invocation. A command that ends without an error leaves its exit status in it.
type app struct {
	Env
	status int
}

// Run runs the command that args name, and returns its exit status.
func Run(ctx context.Context, args []string, env Env) int {
	// client-go would log the server's messages, unmasked.
	klog.SetLogger(logr.Discard())
	// Kubernetes' packages register global flags, which cobra would take for ours.
	pflag.CommandLine = pflag.NewFlagSet("diffbot", pflag.ContinueOnError)
	a := &app{Env: env}
	setVerbose(a.Stderr, false)
	root := &cobra.Command{
		Use:   "diffbot",
		Short: "Say what merging a change will do to a Kubernetes cluster",
		Long: `diffbot builds your manifests before and after a change, has a real API server
dry-run the result, and reports what will be created, updated, recreated,
deleted or rejected. It never writes to a cluster. It hides the values of
Secrets, and the passwords, tokens and private keys that it recognizes elsewhere.`,
		Example: `  diffbot diff                      what this branch changes; needs no cluster
  diffbot diff -k overlays/prod     compare with your cluster, like kubectl diff`,
		Version:       a.version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(a.diffCommand(), a.ciCommand(), a.postCommand(), a.initCommand(), a.listCommand(), a.renderCommand(), a.rbacCommand(), a.versionCommand())
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetIn(env.Stdin)
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	err := root.ExecuteContext(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if err != nil {
		a.complain(err.Error())
		return summary.ExitFailed
	}
	return a.status
}

func (a *app) complain(message string) {
	for line := range strings.Lines(strings.TrimSpace(message)) {
		if line = strings.TrimRight(line, "\n"); line != "" {
			_, _ = fmt.Fprintln(a.Stderr, "diffbot:", plain.Line(line))
		}
	}
}

func (a *app) version() string {
	if info, ok := debug.ReadBuildInfo(); a.Version == "" && ok {
		return info.Main.Version
	}
	return a.Version
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print diffbot's version, and those that its sandbox can emulate",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			versions := a.Sandboxes.Versions
			_, err := fmt.Fprintf(a.Stdout, "diffbot %s\nsandbox: Kubernetes %s to %s\n", a.version(), versions[0], versions[len(versions)-1])
			return err
		},
	}
}
