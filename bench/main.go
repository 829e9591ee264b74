// Command bench measures diffbot beside "kubectl diff", on a real API server that it starts. Run it
// through bench/run. docs/performance.md has the method and the figures.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
)

// A bench is one run of the benchmark.
type bench struct {
	diffbot, earlier, dir string
	runs                  int
}

func main() {
	var b bench
	flag.StringVar(&b.diffbot, "diffbot", "diffbot", "the program to measure")
	flag.Func("earlier", "an earlier `build` of diffbot, which the part example compares with", func(path string) (err error) {
		b.earlier, err = filepath.Abs(path)
		return err
	})
	flag.IntVar(&b.runs, "runs", 5, "how often to run each command; slow ones run at most 3 times")
	only := flag.String("only", "example,small,large,roots,charts,crds,labels,environments,sets,growth,layouts", "which parts to run")
	in := flag.String("in", "", "run diffbot in this `folder` with the arguments that follow, and nothing else")
	flag.Parse()
	if err := b.run(*only, *in, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(only, in string, args []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.dir, err = os.MkdirTemp("", "diffbot-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	// The caches of all commands go below this folder.
	if err := os.Setenv("XDG_CACHE_HOME", filepath.Join(b.dir, "cache")); err != nil {
		return err
	}
	parts := map[string]func(context.Context) error{
		"example": b.example, "small": b.small, "large": b.large, "roots": b.roots,
		"charts": b.charts, "crds": b.crds, "labels": b.labels, "environments": b.environments,
		"sets": b.sets, "growth": b.growth, "layouts": b.layouts,
	}
	fmt.Println("| Work | diffbot | Peak memory | Compared with | Its time | Ratio |\n|---|--:|--:|---|--:|--:|")
	if in != "" {
		return besideExample(ctx, b, in, args)
	}
	for name := range strings.SplitSeq(only, ",") {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// row prints how diffbot's time compares with another, as the ratio of the first to the second.
func row(work string, ours *command, label string, theirs *command) {
	fmt.Printf("| %s | %.2f s | %d MB | %s | %.2f s | %.2f |\n",
		work, ours.median(), ours.peakMemory>>20, label, theirs.median(), ours.median()/theirs.median())
}
