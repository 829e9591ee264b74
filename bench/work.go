package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const app = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  replicas: 2
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
    spec:
      containers:
      - name: app
        image: example.com/NAME:TAG
        ports: [{containerPort: 8080}]
        envFrom: [{configMapRef: {name: NAME}}]
        resources:
          requests: {cpu: 100m, memory: 64Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: NAME
spec:
  selector: {app: NAME}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
data: {LEVEL: info, REGION: north}
`

func manifests(name, tag string) string {
	return strings.NewReplacer("NAME", name, "TAG", tag).Replace(app)
}

func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// writeOverlay writes the folders before and after, in which every tenth image differs.
// It returns the objects that change.
func writeOverlay(dir string, apps int) ([]string, error) {
	var changed []string
	files := map[string]string{}
	for _, side := range []string{"before", "after"} {
		resources := "resources:\n"
		for i := range apps {
			name, tag := fmt.Sprintf("app-%04d", i), "1.0"
			if side == "after" && i%10 == 0 {
				tag, changed = "1.1", append(changed, "Deployment/bench/"+name)
			}
			files[side+"/base/"+name+".yaml"] = manifests(name, tag)
			resources += "- " + name + ".yaml\n"
		}
		files[side+"/base/kustomization.yaml"] = resources
		files[side+"/overlay/namespace.yaml"] = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: bench\n"
		files[side+"/overlay/kustomization.yaml"] = "namespace: bench\nlabels: [{pairs: {team: bench}}]\nresources: [namespace.yaml, ../base]\n"
	}
	return changed, writeFiles(dir, files)
}

// The files that a change to the repository can edit.
const (
	oneRoot    = "roots/team-0007/kustomization.yaml"
	sharedBase = "base/app.yaml"
	readme     = "README.md"
)

// sharingBase returns roots that share one base, an edit to one file, and the objects that it changes.
func sharingBase(roots int, edit string) (files, edits map[string]string, changed []string) {
	files = map[string]string{readme: "Apps.\n", sharedBase: manifests("web", "1.0"), "base/kustomization.yaml": "resources: [app.yaml]\n"}
	for i := range roots {
		team := fmt.Sprintf("team-%04d", i)
		name := "roots/" + team + "/kustomization.yaml"
		files[name] = "namespace: " + team + "\nresources: [../../base]\n"
		if edit == sharedBase || edit == name {
			changed = append(changed, "Deployment/"+team+"/web")
		}
	}
	edited := map[string]string{
		oneRoot:    files[oneRoot] + "images: [{name: example.com/web, newTag: '1.1'}]\n",
		sharedBase: manifests("web", "1.1"),
		readme:     "All apps.\n",
	}
	return files, map[string]string{edit: edited[edit]}, changed
}

const repositoryURL = "https://example.com/bench/fleet"

// repository commits some files and writes others over them. It returns "diffbot diff", which must find exactly some changes.
func (b *bench) repository(ctx context.Context, name string, files, edits map[string]string, changed []string) (*command, error) {
	dir := filepath.Join(b.dir, name)
	diff := &command{dir: dir, args: []string{b.diffbot, "diff", noImages, "-o", "json"}, changes: diffbotChanges, want: slices.Sorted(slices.Values(changed))}
	if err := writeFiles(dir, files); err != nil {
		return diff, err
	}
	git := []string{"git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"}
	steps := [][]string{{"init", "--initial-branch=main"}, {"remote", "add", "origin", repositoryURL}, {"add", "."}, {"commit", "-m", "Add the apps"}}
	for _, args := range steps {
		if _, _, err := (&command{dir: dir, args: slices.Concat(git, args)}).run(ctx, false); err != nil {
			return diff, err
		}
	}
	return diff, writeFiles(dir, edits)
}
