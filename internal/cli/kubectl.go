package cli

import (
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// kubectlFlags are those of "kubectl diff" that diffbot has no flag of its own for.
type kubectlFlags struct {
	connection *genericclioptions.ConfigFlags
	prune      bool
}

// addKubectlFlags adds them to a command. They are hidden, as they would double the length of its help.
func addKubectlFlags(command *cobra.Command, stderr io.Writer) *kubectlFlags {
	k := &kubectlFlags{connection: genericclioptions.NewConfigFlags(false)}
	k.connection.KubeConfig, k.connection.Context, k.connection.Namespace = nil, nil, nil
	flags := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	k.connection.AddFlags(flags)
	flags.BoolVar(&k.prune, "prune", false, "")
	flags.StringArray("prune-allowlist", nil, "")
	flags.Bool("force-conflicts", false, "")
	flags.Bool("show-managed-fields", false, "")
	flags.Int("concurrency", 1, "")
	flags.FuncP("v", "v", "", func(value string) error {
		level, err := strconv.Atoi(value)
		if level > 0 {
			setVerbose(stderr, true)
		}
		return err
	})
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	command.Flags().AddFlagSet(flags)
	return k
}

// overrides does not use the flags' own loader, which falls back to localhost:8080 and may prompt for a password.
func (k *kubectlFlags) overrides() clientcmd.ConfigOverrides {
	c := k.connection
	return clientcmd.ConfigOverrides{
		AuthInfo: api.AuthInfo{
			ClientCertificate: *c.CertFile, ClientKey: *c.KeyFile, Token: *c.BearerToken,
			Impersonate: *c.Impersonate, ImpersonateUID: *c.ImpersonateUID, ImpersonateGroups: *c.ImpersonateGroup,
			ImpersonateUserExtra: userExtra(*c.ImpersonateUserExtra),
		},
		ClusterInfo: api.Cluster{
			Server: *c.APIServer, TLSServerName: *c.TLSServerName, CertificateAuthority: *c.CAFile,
			InsecureSkipTLSVerify: *c.Insecure, DisableCompression: *c.DisableCompression,
		},
		Context: api.Context{Cluster: *c.ClusterName, AuthInfo: *c.AuthInfoName},
		Timeout: *c.Timeout,
	}
}

func userExtra(pairs []string) map[string][]string {
	extra := map[string][]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		extra[key] = append(extra[key], value)
	}
	return extra
}
