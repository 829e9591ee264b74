// Package input turns what the user names, revisions or paths, into the files of both sides and the
// configuration that can be trusted.
package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/git"
)

// Options say what to compare and how. Most are flags of "diffbot diff".
type Options struct {
	// Dir is the folder that paths are relative to.
	Dir                 string
	Paths               []string
	Base, Head, BaseDir string

	// Files and Kustomization are kubectl's -f and -k.
	Files               []string
	Kustomization       string
	Stdin               io.Reader
	Recursive           bool
	Selector, Namespace string
	ServerSide          bool
	FieldManager        string
	// Prune is kubectl's --prune.
	Prune bool

	Mode, Context, KubeVersion string
	Kubeconfig                 cluster.Kubeconfig
	Force                      bool
	CRDs                       []string
	SchemaCatalog              string

	// ConfigFrom is the commit that .diffbot.yaml is read from, if not the head.
	ConfigFrom string
	// Fork means that the head is a stranger's.
	Fork bool
	// Aliases are more URLs of the repository.
	Aliases []string
	// Offline means that nothing may be fetched.
	Offline bool
	// HeadOnly means that only the head matters, so the base need not be known.
	HeadOnly bool
}

// A Change is what a run compares: a repository, or else some comparisons. Close it after use.
type Change struct {
	Repository  *Repository
	Comparisons []Comparison
	Config      config.Config
	// Report holds the commits, and what there is to say about the configuration.
	Report diff.Report

	options Options
	// checkout is set whenever revisions are compared, also for comparisons.
	checkout *checkout
	// configBroken means that the trusted configuration could not be read.
	configBroken bool
}

// A Downloader returns the file at a URL.
type Downloader func(ctx context.Context, url string) ([]byte, error)

// Open reads what the options name. Even with an error, it returns what it knows of the commits.
func Open(ctx context.Context, options Options, download Downloader) (Change, error) {
	if err := options.validate(); err != nil {
		return Change{}, err
	}
	revisions := options.Base != "" || options.Head != ""
	if options.BaseDir != "" || options.likeKubectl() && !revisions {
		return openPaths(ctx, options, download)
	}
	needsNoBase := options.defaultMode() != diff.ModeSandbox || options.HeadOnly
	repo, err := git.Open(ctx, options.Dir)
	switch {
	case err == nil:
		change, err := openRepository(ctx, options, repo)
		if err != nil {
			change.Close()
		}
		return change, err
	case !errors.Is(err, git.ErrNoRepository):
		return Change{}, err
	case len(options.Paths) > 0 && !revisions && needsNoBase:
		return openPaths(ctx, options, download)
	}
	return Change{}, fmt.Errorf("%w, so there is no base revision: name a PATH and compare it with a folder by --base-dir", err)
}

// Close stops the processes that read from Git.
func (c Change) Close() {
	if c.checkout != nil {
		c.checkout.close()
	}
}

// NamedPaths returns the paths that the user gave, as the report shows them.
func (c Change) NamedPaths() []string {
	var paths []string
	for _, comparison := range c.Comparisons {
		paths = append(paths, comparison.Parts[0].Name)
	}
	if c.Repository != nil {
		for _, path := range c.Repository.Named {
			paths = append(paths, path.Name)
		}
	}
	return paths
}

// likeKubectl reports whether the objects are given by -f or -k.
func (o Options) likeKubectl() bool { return len(o.Files) > 0 || o.Kustomization != "" }

// named returns the paths that are given in any way.
func (o Options) named() []string {
	if o.Kustomization != "" {
		return []string{o.Kustomization}
	}
	return slices.Concat(o.Paths, o.Files)
}

// validate refuses options that contradict each other.
func (o Options) validate() error {
	_, selectorErr := labels.Parse(o.Selector)
	managerErr := config.CheckFieldManager(o.FieldManager)
	revisions := o.Base != "" || o.Head != ""
	filesAndKustomization := len(o.Files) > 0 && o.Kustomization != ""
	switch {
	case o.Mode != "" && !slices.Contains(config.Modes, o.Mode):
		return fmt.Errorf("unknown mode %q: use %s", o.Mode, strings.Join(config.Modes, ", "))
	case filesAndKustomization || o.likeKubectl() && len(o.Paths) > 0:
		return errors.New("give the objects in one way only: as a PATH, with -f, or with -k")
	case o.BaseDir != "" && revisions:
		return errors.New("--base-dir compares folders, so it cannot go with --base or --head")
	case o.BaseDir != "" && len(o.named()) != 1:
		return errors.New("--base-dir needs exactly one PATH to compare with")
	case revisions && slices.Contains(o.named(), stdinName):
		return errors.New("standard input has no revisions, so it cannot go with --base or --head")
	case selectorErr != nil:
		return fmt.Errorf("--selector: %w", selectorErr)
	case managerErr != nil:
		return fmt.Errorf("--field-manager: %w", managerErr)
	}
	return nil
}

// Decrypted returns the files that the builds have read so far, and that Git holds only as ciphertext.
func (c Change) Decrypted() secret.Decrypted {
	if c.checkout == nil {
		return secret.Decrypted{}
	}
	c.checkout.mu.Lock()
	defer c.checkout.mu.Unlock()
	versions := map[string][]string{}
	var private secret.Private
	// A working tree is not among the opened commits.
	for _, files := range append([]*git.Tree{c.checkout.head}, c.checkout.opened...) {
		for name, text := range files.Decrypted() {
			if !slices.Contains(versions[name], text) {
				versions[name] = append(versions[name], text)
			}
		}
		private = private.With(files.Private())
	}
	return secret.Decrypted{Versions: versions, Private: private}
}
