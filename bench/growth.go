package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// A layout writes one root of some size, an edit to it, and the objects that the edit changes.
type layout func(size int) (files, edits map[string]string, changed []string)

// flat is a root with a file for each app. more goes into its kustomization, and the first app's image changes.
func flat(apps int, more string) (files, edits map[string]string, changed []string) {
	files = map[string]string{}
	resources := "namespace: bench\nresources:\n"
	for i := range apps {
		name := fmt.Sprintf("app-%04d", i)
		files["root/"+name+".yaml"] = manifests(name, "1.0")
		resources += "- " + name + ".yaml\n"
	}
	files["root/kustomization.yaml"] = resources + more
	return files, map[string]string{"root/app-0000.yaml": manifests("app-0000", "1.1")}, []string{"Deployment/bench/app-0000"}
}

func rejections(apps int) (files, edits map[string]string, changed []string) {
	files, _, _ = flat(apps, "namePrefix: a-\n")
	for i := range apps {
		for _, kind := range []string{"ConfigMap", "Deployment", "Service"} {
			changed = append(changed, fmt.Sprintf("%s/bench/a-app-%04d", kind, i))
		}
	}
	return files, map[string]string{"root/kustomization.yaml": files["root/kustomization.yaml"] + "labels: [{pairs: {team: not valid}}]\n"}, changed
}

func secretKeys(keys int) (files, edits map[string]string, changed []string) {
	secret := func(version string) map[string]string {
		var text strings.Builder
		text.WriteString("apiVersion: v1\nkind: Secret\nmetadata: {name: keys, namespace: bench}\nstringData:\n")
		for i := range keys {
			fmt.Fprintf(&text, "  key-%05d: %s-value-%05d\n", i, version, i)
		}
		return map[string]string{"root/secret.yaml": text.String(), "root/kustomization.yaml": "resources: [secret.yaml]\n"}
	}
	return secret("old"), secret("new"), []string{"Secret/bench/keys"}
}

func folders(apps int) (files, edits map[string]string, changed []string) {
	files = map[string]string{"root/kustomization.yaml": "namespace: bench\nresources:\n"}
	for i := range apps {
		name := fmt.Sprintf("app-%04d", i)
		files["root/"+name+"/app.yaml"] = manifests(name, "1.0")
		files["root/"+name+"/kustomization.yaml"] = "resources: [app.yaml]\n"
		files["root/kustomization.yaml"] += "- " + name + "\n"
	}
	return files, map[string]string{"root/app-0000/app.yaml": manifests("app-0000", "1.1")}, []string{"Deployment/bench/app-0000"}
}

// growth compares the CPU time of ten times the work, less that of the smallest change.
func (b *bench) growth(ctx context.Context) error {
	for _, work := range []struct {
		name, unit    string
		write         layout
		size, perSize int
		status        int
	}{
		{"rejections", "rejected objects", rejections, 30, 3, 2},
		{"keys", "keys of one Secret", secretKeys, 1000, 1, 1},
		{"folders", "apps with a folder each", folders, 100, 1, 1},
	} {
		var commands []*command
		for _, size := range []int{1, work.size, 10 * work.size} {
			files, edits, changed := work.write(size)
			diff, err := b.repository(ctx, fmt.Sprint(work.name, size), files, edits, changed)
			if err != nil {
				return err
			}
			diff.byCPU, diff.status = true, work.status
			commands = append(commands, diff)
		}
		if err := inTurn(ctx, b.runs, commands...); err != nil {
			return err
		}
		startUp := commands[0].median()
		for _, c := range commands {
			for i := range c.seconds {
				c.seconds[i] -= startUp
			}
		}
		count := work.size * work.perSize
		row(fmt.Sprintf("CPU for %d %s, less start-up", 10*count, work.unit), commands[2], fmt.Sprint(count, " of them"), commands[1])
	}
	return nil
}

func eachApp(apps, step int, head, format string) string {
	for i := 0; i < apps; i += step {
		head += strings.ReplaceAll(format, "NAME", fmt.Sprintf("app-%04d", i))
	}
	return head
}

// layouts measures the features of kustomize that reach across objects, beside kustomize itself.
func (b *bench) layouts(ctx context.Context) error {
	const apps = 300
	for _, work := range []struct{ name, more string }{
		{"a named patch on every tenth app", eachApp(apps, 10, "patches:\n",
			"- {target: {kind: Deployment, name: NAME}, patch: '- {op: replace, path: /spec/replicas, value: 3}'}\n")},
		{"a generator for each app", eachApp(apps, 1, "configMapGenerator:\n", "- {name: NAME-more, literals: [a=b]}\n")},
		{"replacements", eachApp(apps, 10, "replacements:\n", "- source: {kind: ConfigMap, name: NAME, fieldPath: data.REGION}\n"+
			"  targets: [{select: {kind: Service, name: NAME}, fieldPaths: [metadata.labels.region], options: {create: true}}]\n")},
	} {
		files, edits, changed := flat(apps, work.more)
		diff, err := b.repository(ctx, work.name, files, edits, changed)
		before := filepath.Join(b.dir, work.name+" before")
		if err := errors.Join(err, writeFiles(before, files)); err != nil {
			return err
		}
		kustomize := &command{dir: diff.dir, args: []string{"sh", "-c", `kustomize build "$0/root" && kustomize build root`, before}}
		if err := inTurn(ctx, min(b.runs, 3), diff, kustomize); err != nil {
			return err
		}
		row("900 objects, "+work.name, diff, "`kustomize build` on both sides", kustomize)
	}
	return nil
}
