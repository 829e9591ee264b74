// Package cluster turns a kubeconfig into a client that cannot send a real write.
//
// [Load] returns a configuration whose transport has a guard and retries passing faults.
// [Discover] lists the kinds that a server has, and a [Reader] fetches objects in few requests.
package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth" // The usual authentication plugins.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/org/diffbot/internal/secret"
)

// A Kubeconfig says where credentials come from. With none of its fields, kubectl's defaults apply.
type Kubeconfig struct {
	Path    string
	Content []byte
	// Overrides are kubectl's connection flags.
	Overrides clientcmd.ConfigOverrides
}

// IsSet reports whether it names a cluster, where the defaults would have to find one.
func (k Kubeconfig) IsSet() bool {
	byFlags := k.Overrides.ClusterInfo.Server != "" || k.Overrides.Context.Cluster != ""
	return k.Path != "" || k.Content != nil || byFlags
}

// Load returns the guarded configuration and the default namespace of a context, or of the current one.
func Load(source Kubeconfig, context string, access Access) (*rest.Config, string, error) {
	loader, err := source.loader(context)
	var config *rest.Config
	if err == nil {
		config, err = loader.ClientConfig()
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured: give a kubeconfig, or use sandbox mode")
	}
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig: %s", secret.DropDumps(err.Error()))
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, "", fmt.Errorf("kubeconfig: %w", err)
	}
	config.UserAgent = "diffbot"
	retries := newRetrier()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retryTransport{next, retries} })
	return Guard(config, access), namespace, nil
}

func (k Kubeconfig) loader(context string) (clientcmd.ClientConfig, error) {
	overrides := &k.Overrides
	overrides.CurrentContext = context
	if k.Content == nil {
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath, rules.MigrationRules = k.Path, nil
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides), nil
	}
	parsed, err := clientcmd.Load(k.Content)
	if err != nil {
		// The parser's message may quote credentials.
		return nil, errors.New("the content is not a valid kubeconfig")
	}
	return clientcmd.NewDefaultClientConfig(*parsed, overrides), nil
}

// InPod reports whether [Load] finds no kubeconfig, so that a cluster that it finds is the one that this pod runs in.
func (k Kubeconfig) InPod() bool {
	loader, err := k.loader("")
	if err != nil {
		return false
	}
	raw, err := loader.RawConfig()
	return err == nil && len(raw.Clusters) == 0 && k.Overrides.ClusterInfo.Server == ""
}

// Host returns the server's address without credentials, for messages.
func Host(config *rest.Config) string {
	return strings.TrimSuffix(secret.DropCredentials(config.Host), "/")
}
