package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/pipeline"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/report"
)

func (a *app) renderCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Print the head's manifests, masked, for a policy tool",
		Long: `Print all that the given paths deploy, or else the whole repository, as YAML:
kustomizations, charts and generated Applications, each object in its namespace.
Secret values are hidden, so the output is for checking and not for applying.

Exit status: 2 if something does not build. A warning goes to standard error.`,
		Example: "  diffbot render apps/prod | conftest test -",
	}
	options := a.options(command)
	choiceFlag(command, &options.KubeVersion, "kube-version", "", "what charts see (default: the newest)", a.Sandboxes.Versions...)
	objectFlags(command, options)
	command.RunE = func(command *cobra.Command, paths []string) error {
		options.Paths = paths
		return pipeline.Build(command.Context(), *options, nil, a.printManifests)
	}
	return command
}

func (a *app) printManifests(change input.Change, targets []*plan.Target) error {
	if len(targets) == 0 {
		a.complain("found no kustomization, chart or deployer to render; name the paths that are deployed")
	}
	var errs []error
	options := report.Options{Config: change.Config, Decrypted: change.Decrypted()}
	scrub := report.Scrubber(targets, options)
	for i, objects := range report.Manifests(targets, options) {
		for _, warning := range targets[i].Warnings {
			a.complain(targets[i].Name + ": " + scrub(warning.Text))
		}
		for _, fields := range objects {
			text, err := yaml.Marshal(fields)
			if err == nil {
				_, err = fmt.Fprintf(a.Stdout, "---\n# %s\n%s", plain.Line(targets[i].Name), text)
			}
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
