package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/pipeline"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/rbac"
)

func (a *app) rbacCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rbac [PATH...]",
		Short: "Print the least RBAC for a mode",
		Long: `Print a ServiceAccount and the least roles with which it can diff the given
paths, or else all roots. For live mode, an admission policy confines the
ServiceAccount to dry runs.`,
		Example: `  diffbot rbac apps/prod --mode mirror | kubectl apply -f -
  diffbot rbac apps/prod --mode live --service-account ci/diffbot`,
	}
	options := a.options(command)
	options.Mode = diff.ModeMirror
	choiceFlag(command, &options.Mode, "mode", "", "the mode that the ServiceAccount is for", config.Modes...)
	name := command.Flags().String("service-account", "default/diffbot", "the ServiceAccount, as `namespace/name`")
	objectFlags(command, options)
	command.RunE = func(command *cobra.Command, paths []string) error {
		var account rbac.Account
		account.Namespace, account.Name, _ = strings.Cut(*name, "/")
		if len(validation.IsDNS1123Label(account.Namespace))+len(validation.IsDNS1123Subdomain(account.Name)) > 0 {
			return fmt.Errorf("--service-account %q is not a valid namespace/name", *name)
		}
		if options.Mode == diff.ModeSandbox {
			_, err := fmt.Fprintln(a.Stdout, "# Sandbox mode uses no cluster, and needs no role.")
			return err
		}
		options.Paths = paths
		return pipeline.Build(command.Context(), *options, rbac.NeededCRDs, func(_ input.Change, targets []*plan.Target) error {
			if len(targets) == 0 {
				return errors.New("this repository has no roots: name the paths to deploy")
			}
			manifests, err := rbac.Manifests(options.Mode, account, targets)
			if err == nil {
				_, err = a.Stdout.Write(manifests)
			}
			return err
		})
	}
	return command
}
