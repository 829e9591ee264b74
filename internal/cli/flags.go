package cli

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/pipeline"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/secret"
)

// A choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

func choiceFlag(command *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	command.Flags().VarP(choice{value, allowed}, name, shorthand, usage)
	// This fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// options returns the defaults of a run, and adds the flags that every command with one shares.
func (a *app) options(command *cobra.Command) *pipeline.Options {
	options := &pipeline.Options{Sandboxes: a.Sandboxes}
	options.Dir, options.Stdin = ".", a.Stdin
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&options.Base, "base", "", "the `revision` before the change (default: the merge base with the default branch)")
	flags.StringVar(&options.Head, "head", "", "the `revision` after the change (default: the working tree)")
	flags.BoolVar(&options.RemoteBases, "remote-bases", true, "fetch remote bases, charts and other sources, with your own logins")
	flags.BoolVar(&options.RenderCharts, "render-charts", true, "render Helm charts; false shows only the HelmRelease or Application")
	flags.BoolVar(&options.Helm, "enable-helm", false, "render a kustomization's helmCharts even with --render-charts=false")
	flags.DurationVar(&options.Timeout, "timeout", pipeline.DefaultTimeout, "report what is known after this `duration`")
	flags.BoolFunc("verbose", "log why each target was chosen, what was fetched and how long each stage took", func(value string) error {
		on, err := strconv.ParseBool(value)
		setVerbose(a.Stderr, on)
		return err
	})
	return options
}

// setVerbose sends the log to standard error, under the same masking as any output, or else nowhere.
func setVerbose(stderr io.Writer, on bool) {
	if !on {
		slog.SetDefault(slog.New(slog.DiscardHandler))
		return
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{
		Level: slog.LevelDebug,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if attr.Key == slog.TimeKey || attr.Key == slog.LevelKey {
				return slog.Attr{}
			}
			return slog.String(attr.Key, plain.Line(secret.DropCredentials(secret.Scrub(attr.Value.String()))))
		},
	})))
}

// objectFlags adds the flags that name objects and their schemas.
func objectFlags(command *cobra.Command, options *pipeline.Options) {
	flags := command.Flags()
	flags.StringVar(&options.BaseDir, "base-dir", "", "compare the one PATH with this `folder` instead of a revision; needs no Git")
	flags.StringArrayVar(&options.CRDs, "crds", nil, "a `path` with more CRDs, such as the output of kubectl get crds -o yaml")
	flags.StringSliceVarP(&options.Files, "filename", "f", nil, "a `file`, folder, glob or URL of manifests, or - for standard input")
	flags.StringVarP(&options.Kustomization, "kustomize", "k", "", "a `folder` with a kustomization")
	flags.BoolVarP(&options.Recursive, "recursive", "R", false, "with -f, read subfolders too")
	flags.StringVarP(&options.Selector, "selector", "l", "", "only objects with these `labels`")
	flags.StringVarP(&options.Namespace, "namespace", "n", "", "the `namespace` of objects that name none")
}

// diffOptions holds the flags that "diff" and "ci" share.
type diffOptions struct {
	pipeline             *pipeline.Options
	output, view, failOn string
	kubectl              *kubectlFlags
}

// diffFlags adds them to a command, with its own default for --fail-on.
func (a *app) diffFlags(command *cobra.Command, failOn string) *diffOptions {
	options := a.options(command)
	d := &diffOptions{pipeline: options, output: "text", view: "compact"}
	flags := command.Flags()
	choiceFlag(command, &d.output, "output", "o", "how to print the report", "text", "markdown", "html", "json")
	choiceFlag(command, &d.view, "recreate-view", "", "show only what differs, or the whole object deleted and created", "compact", "full")
	flags.StringVar(&d.failOn, "fail-on", failOn,
		"exit 1 on any change, on none, or on a `list` of outcomes, actions and codes such as fails,delete,data-loss")
	choiceFlag(command, &options.Mode, "mode", "",
		"which server does the dry runs (default: live with --kubeconfig, --context, --server, -f or -k, else sandbox)", config.Modes...)
	flags.StringVar(&options.Kubeconfig.Path, "kubeconfig", "", "the kubeconfig `file`")
	flags.StringVar(&options.Context, "context", "", "the kubeconfig context's `name`")
	choiceFlag(command, &options.KubeVersion, "kube-version", "",
		"what the sandbox emulates (default: the cluster's, or the newest)", a.Sandboxes.Versions...)
	flags.BoolVar(&options.Force, "force", false, "the deployer recreates objects whose immutable fields change")
	flags.BoolVar(&options.CheckImages, "check-images", true, "ask the registry whether each new image exists, with your own logins")
	objectFlags(command, options)
	flags.StringVar(&options.SchemaCatalog, "schema-catalog", "", "the `URL` under which GROUP/kind_VERSION.json is, for a kind with no CRD")
	flags.BoolVar(&options.ServerSide, "server-side", false, "apply server-side, however the object was last applied")
	flags.StringVar(&options.FieldManager, "field-manager", "", "apply under this `name` (default: the deployer's)")
	d.kubectl = addKubectlFlags(command, a.Stderr)
	return d
}

// run returns the options of a run, once the flags have been parsed.
func (d *diffOptions) run(paths []string) pipeline.Options {
	options := *d.pipeline
	options.Paths = paths
	options.FullRecreate = d.view == "full"
	options.Prune = d.kubectl.prune
	options.Kubeconfig.Overrides = d.kubectl.overrides()
	return options
}
