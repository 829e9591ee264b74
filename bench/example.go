package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// readmeExample is the README's command, by CPU time.
func readmeExample(program string) *command {
	// This turns the look-up of images off, also in a build that has no flag for that alone.
	args := []string{program, "diff", "after/production", "--base-dir", "before/production", "-o", "json", "--remote-bases=false"}
	return &command{
		dir: "testdata/example", args: args, byCPU: true,
		changes: diffbotChanges, want: []string{"Deployment/shop/web", "Deployment/shop/worker", "Job/shop/migrate", "Secret/shop/database"},
		verify: recreatesJob,
	}
}

// recreatesJob verifies the verdict that only the API server can give.
func recreatesJob(report diff.Report) error {
	for _, change := range allChanges(report) {
		if change.Kind == "Job" && change.Action != diff.Recreate {
			return fmt.Errorf("the Job's action is %q, want %q", change.Action, diff.Recreate)
		}
	}
	return nil
}

// example compares two builds on the README's example.
func (b *bench) example(ctx context.Context) error {
	if b.earlier == "" {
		fmt.Fprintln(os.Stderr, "bench: skipping the part example, which needs -earlier")
		return nil
	}
	now, earlier := readmeExample(b.diffbot), readmeExample(b.earlier)
	if err := inTurn(ctx, b.runs, now, earlier); err != nil {
		return err
	}
	row("CPU for the README's example", now, "`"+filepath.Base(b.earlier)+"`", earlier)
	return nil
}

// besideExample compares the CPU time of the user's command with that of the README's example.
func besideExample(ctx context.Context, b *bench, dir string, args []string) error {
	given := &command{dir: dir, args: slices.Concat([]string{b.diffbot}, args, []string{noImages, "--fail-on", "none"}), byCPU: true}
	example := readmeExample(b.diffbot)
	if err := inTurn(ctx, b.runs, given, example); err != nil {
		return err
	}
	row("CPU in "+filepath.Base(given.dir), given, "the README's example", example)
	return nil
}

// besideApp are two more objects for each app of a chart.
const besideApp = `---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: NAME
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: NAME
spec:
  groups:
  - name: NAME
    rules:
    - {alert: Down, expr: 'up{job="NAME"} == 0', for: 5m}
`

// labels measures a chart bump that changes the chart's label on each object, and nothing else.
func (b *bench) labels(ctx context.Context) error {
	const labelled = "\nmetadata:\n  labels: {helm.sh/chart: \"stack-{{ .Chart.Version }}\"}\n"
	files := map[string]string{"stack/Chart.yaml": chartFile("stack"), "stack/values.yaml": "replicaCount: 2\n"}
	var changed []string
	for i := range 26 {
		name := fmt.Sprintf("app-%04d", i)
		objects := manifests(name, "1.0") + strings.ReplaceAll(besideApp, "NAME", name)
		objects = strings.ReplaceAll(objects, "replicas: 2", "replicas: {{ .Values.replicaCount }}")
		files["stack/templates/"+name+".yaml"] = strings.ReplaceAll(objects, "\nmetadata:\n", labelled)
		for _, kind := range []string{"ConfigMap", "Deployment", "PrometheusRule", "Service", "ServiceAccount"} {
			changed = append(changed, kind+"/bench/"+name)
		}
	}
	server, err := b.serveCharts(ctx, "stack", files, "helm package stack && helm package stack --version 1.0.1")
	if err != nil {
		return err
	}
	defer server.Close()

	before, after := release{"stack", "stack", "1.0.0", 2}, release{"stack", "stack", "1.0.1", 2}
	bump, err := b.fluxRepository(ctx, "labels", server, []release{before}, []release{after}, append(changed, "HelmRelease/bench/stack"))
	if err != nil {
		return err
	}
	bump.byCPU, bump.verify = true, hasOutcome(diff.OutcomeRoutine)
	example := readmeExample(b.diffbot)
	if err := inTurn(ctx, b.runs, bump, example); err != nil {
		return err
	}
	row(fmt.Sprintf("CPU for a chart bump that changes only labels in %d objects", len(changed)), bump, "the README's example", example)
	return nil
}
