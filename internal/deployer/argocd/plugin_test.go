package argocd

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

// A searchable is a repository in which every search finds some texts.
type searchable struct {
	repository
	texts []string
}

func (s searchable) Search(string) [][]byte {
	var found [][]byte
	for _, text := range s.texts {
		found = append(found, []byte(text))
	}
	return found
}

// builtAs describes how an Application with the given plugin is built.
func builtAs(t *testing.T, tool Tool, plugin string, texts ...string) string {
	t.Helper()
	spec := "{" + local + ", source: {" + here + ", path: app, plugin: " + plugin + "}}"
	application := parse(t, "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}, spec: "+spec+"}")
	app := tool.App(t.Context(), application, searchable{repository{files: "-- app/kustomization.yaml --\n{}\n"}, texts})
	switch source := app.Sources[0]; {
	case app.Error+app.Unknown != "":
		return app.Error + app.Unknown + ". " + app.Fix.Sentence()
	case source.Format == deployer.FormatKustomize:
		return fmt.Sprintf("kustomize charts=%t anywhere=%t", source.Kustomize.NoCharts == "", source.Kustomize.LoadAnywhere)
	case source.Format == deployer.FormatChart:
		var files []string
		for _, values := range source.Chart.Values {
			files = append(files, values.File)
		}
		return fmt.Sprintf("helm %s %s %v crds=%t", source.Chart.Release, source.Chart.Namespace, files, !source.Chart.SkipCRDs)
	}
	return fmt.Sprint("directory ", app.Remarks)
}

func definition(spec string) string {
	return "{kind: ConfigManagementPlugin, metadata: {name: tool}, spec: {" + spec + "}}"
}

func inShell(script string) string {
	return "generate: {command: [sh, -c], args: [" + strconv.Quote(script) + "]}"
}

const notRun = "not run. If it only runs kustomize, add plugins: [{name: tool, as: kustomize}] to .diffbot.yaml"

func TestOnlyAPlainCommandIsBuilt(t *testing.T) {
	for _, c := range []struct{ script, want string }{
		{"kustomize build --enable-helm", "kustomize charts=true anywhere=false"},
		{"set -eu\nkubectl kustomize ./ \\\n --load-restrictor LoadRestrictionsNone\n", "kustomize charts=false anywhere=true"},
		{`helm dep build && helm template "$ARGOCD_APP_NAME" . -n other -f prod.yaml --include-crds`, "helm web other [app/prod.yaml] crds=true"},
		{"helm template .", "helm release-name shop [] crds=false"},
		{"kustomize build | envsubst", notRun},
		{"kustomize build overlays/prod", notRun},
		{"kustomize build; cat more.yaml", notRun},
		{"cd prod && kustomize build", notRun},
		{"helm template . --set a=b", notRun},
		{"helm template . -f $ARGOCD_ENV_VALUES", notRun},
		{"helm template . -f /etc/values.yaml", notRun},
		{"", notRun},
	} {
		says(t, c.script, builtAs(t, Tool{}, "{name: tool}", definition(inShell(c.script))), c.want)
	}
}

func TestWhereAPluginIsDefined(t *testing.T) {
	const built = "kustomize charts=false"
	plain := "generate: {command: [kustomize, build]}"
	for _, c := range []struct {
		plugin string
		texts  []string
		want   string
	}{
		{"tool", []string{configMap("cmp", "plugin.yaml: "+strconv.Quote(definition(plain)))}, built},
		{"tool", []string{"argo-cd: {configs: {cmp: {plugins: {tool: {" + plain + "}}}}}"}, built},
		{"tool", []string{definition(plain), definition(inShell("kustomize build ."))}, built},
		{"tool-v1", []string{definition("version: v1, " + plain)}, built},
		{"tool", []string{definition("version: v1, " + plain)}, notRun},
		{"tool", []string{definition("init: {command: [make]}, " + plain)}, notRun},
		{"tool", []string{definition(plain), definition(inShell("make"))}, notRun},
		{"tool", nil, notRun},
	} {
		says(t, fmt.Sprint(c.texts), builtAs(t, Tool{}, "{name: "+c.plugin+"}", c.texts...), c.want)
	}
}

func TestAListedPlugin(t *testing.T) {
	tool := Tool{Plugins: []deployer.Plugin{{Name: "tool", As: "kustomize"}, {As: "directory"}}}
	says(t, "named", builtAs(t, tool, "{name: tool}", definition(inShell("make"))), "kustomize charts=true anywhere=true")
	says(t, "unnamed", builtAs(t, tool, "{env: [{name: A, value: b}]}"), "directory [Its plugin was not run")
	says(t, "another", builtAs(t, tool, "{name: 'a, b'}"), `plugins: [{name: "a, b", as: kustomize}]`)
}
