package discover_test

import (
	"context"
	"io/fs"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render"
)

// pointerTool deploys the folder that a file named *.deploy names.
type pointerTool struct{ flux.Tool }

func (pointerTool) Kinds() deployer.Kinds { return deployer.Kinds{Files: []string{"*.deploy"}} }

func (pointerTool) App(ctx context.Context, file *manifest.Manifest, env deployer.Environment) deployer.App {
	own, _ := env.Open(ctx, fetch.Ref{})
	dir, err := fs.ReadFile(own, file.GetName())
	if err != nil {
		return deployer.App{Error: err.Error()}
	}
	return deployer.App{Sources: []deployer.Source{{Path: strings.TrimSpace(string(dir))}}}
}

func TestAToolClaimsFilesByName(t *testing.T) {
	fetcher := fetch.New(fetch.Options{CacheDir: t.TempDir()})
	defer fetcher.Close()
	options := discover.Options{Tools: []deployer.Tool{pointerTool{}}, Renderer: render.NewShared(workers, fetcher), Fetcher: fetcher}
	base := filetest.FS("-- ops/web.deploy --\nblue\n-- blue/a.yaml --\n" + configMap("a", "") + "-- green/a.yaml --\n" + configMap("b", ""))
	for name, e := range map[string]edit{
		"what it deploys": {"-- blue/a.yaml --\n" + configMap("a", "b: c"), []string{"blue from…ops/web.deploy"}},
		"the file itself": {"-- ops/web.deploy --\ngreen", []string{"green from…ops/web.deploy"}},
		"another file":    {"-- ops/web.txt --\ngreen", nil},
	} {
		var lines []string
		for _, target := range discover.Start(t.Context(), repository(base, edited(base, e.archive)), options, false).Targets(t.Context(), false).Targets {
			lines = append(lines, target.Path+" from "+target.Deployer.String())
		}
		check(t, name, strings.Join(lines, "\n"), e.want...)
	}
}
