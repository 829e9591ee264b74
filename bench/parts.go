package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// overlay measures one overlay of apps that is deployed on a new cluster.
type overlay struct {
	*bench
	dir     string
	cluster *cluster
	changed []string
}

func withOverlay(ctx context.Context, b *bench, apps int, measure func(overlay) error) error {
	o := overlay{bench: b, dir: filepath.Join(b.dir, fmt.Sprint("apps-", apps))}
	var err error
	if o.changed, err = writeOverlay(o.dir, apps); err != nil {
		return err
	}
	o.cluster = &cluster{dir: filepath.Join(o.dir, "cluster")}
	defer o.cluster.stop()
	if err := o.cluster.start(ctx); err != nil {
		return err
	}
	// No controller runs to make the default account, for which the server would have each pod wait.
	const script = `kubectl apply --server-side -k before/overlay --kubeconfig "$0" && kubectl create serviceaccount default -n bench --kubeconfig "$0"`
	if _, _, err := o.command("sh", "-c", script, o.cluster.kubeconfig).run(ctx, false); err != nil {
		return err
	}
	return measure(o)
}

func (o overlay) command(args ...string) *command { return &command{dir: o.dir, args: args} }

func (o overlay) diffbotDiff(args ...string) *command {
	return &command{dir: o.dir, args: append([]string{o.diffbot, "diff", noImages, "-o", "json"}, args...), changes: diffbotChanges, want: o.changed}
}

// live is diffbot as people use it, with both sides built.
func (o overlay) live(kubeconfig string) *command {
	return o.diffbotDiff("after/overlay", "--base-dir", "before/overlay", "--kubeconfig", kubeconfig)
}

func (o overlay) kubectl(kubeconfig string) (plain, concurrent *command) {
	args := []string{"kubectl", "diff", "--server-side", "-k", "after/overlay", "--kubeconfig", kubeconfig, "--cache-dir", "kube-cache"}
	return &command{dir: o.dir, args: args, changes: kubectlChanges, want: o.changed},
		&command{dir: o.dir, args: append(slices.Clone(args), "--concurrency=16"), changes: kubectlChanges, want: o.changed}
}

func faster(a, b *command) *command {
	if a.median() < b.median() {
		return a
	}
	return b
}

func (b *bench) small(ctx context.Context) error {
	return withOverlay(ctx, b, 100, func(o overlay) error {
		near := o.cluster.kubeconfig
		live, sandbox := o.live(near), o.diffbotDiff("after/overlay", "--base-dir", "before/overlay")
		mirror := o.diffbotDiff("after/overlay", "--base-dir", "before/overlay", "--kubeconfig", near, "--mode", "mirror")
		plain, concurrent := o.kubectl(near)
		if err := inTurn(ctx, b.runs, live, plain, sandbox, concurrent, mirror); err != nil {
			return err
		}
		row("301 objects, live, loopback", live, "kubectl", faster(plain, concurrent))
		row("301 objects, sandbox", sandbox, "kubectl", faster(plain, concurrent))
		row("301 objects, mirror", mirror, "kubectl", faster(plain, concurrent))

		far, err := o.cluster.behindDelay(30 * time.Millisecond)
		if err != nil {
			return err
		}
		live = o.live(far)
		plain, concurrent = o.kubectl(far)
		plain.once, concurrent.once = true, true
		if err := inTurn(ctx, b.runs, live, plain, concurrent); err != nil {
			return err
		}
		row("301 objects, live, 30 ms round trip", live, "kubectl", faster(plain, concurrent))
		return nil
	})
}

func (b *bench) large(ctx context.Context) error {
	return withOverlay(ctx, b, 1000, func(o overlay) error {
		live, build := o.live(o.cluster.kubeconfig), o.command("kustomize", "build", "after/overlay")
		sandbox := o.diffbotDiff("after/overlay", "--base-dir", "before/overlay")
		plain, concurrent := o.kubectl(o.cluster.kubeconfig)
		if err := inTurn(ctx, min(b.runs, 3), live, build, sandbox, plain, concurrent); err != nil {
			return err
		}
		row("3,001 objects, live, loopback", live, "kubectl", faster(plain, concurrent))
		row("3,001 objects, live, loopback", live, "one `kustomize build`", build)
		row("3,001 objects, sandbox", sandbox, "one `kustomize build`", build)
		return nil
	})
}

func (b *bench) roots(ctx context.Context) error {
	var failed error
	diff := func(roots int, edit string) *command {
		files, edits, changed := sharingBase(roots, edit)
		c, err := b.repository(ctx, fmt.Sprint("roots-", roots, "-", filepath.Base(edit)), files, edits, changed)
		failed = cmp.Or(failed, err)
		return c
	}
	found, amongFew := diff(500, oneRoot), diff(10, oneRoot)
	many, few, nothing := diff(200, sharedBase), diff(20, sharedBase), diff(500, readme)
	if failed != nil {
		return failed
	}
	if err := inTurn(ctx, b.runs, found, amongFew, many, few, nothing); err != nil {
		return err
	}
	row("500 roots, one affected", found, "one of 10 roots", amongFew)
	row("200 roots, all affected", many, "20 such roots", few)
	row("500 roots, none affected", nothing, "one affected", found)
	return nil
}
