package discover

import (
	"cmp"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/source/tree"
)

var (
	workflowFile  = regexp.MustCompile(`^(\.(github|gitea|forgejo)/workflows/[^/]+|\.gitlab-ci|\.gitlab/ci/.+)\.ya?ml$`)
	shellVariable = regexp.MustCompile(`\$\{\{.*?\}\}|\$\{[^}]*\}|\$\([^)]*\)|\$\w+`)
	shellComment  = regexp.MustCompile(`(?m)(^|\s)#.*$`)
	commandEnd    = regexp.MustCompile(`[\n;|&]`)
	testFolder    = regexp.MustCompile(`(^|/)(tests?|e2e|testdata)/`)
)

// helmSwitches are the flags of helm upgrade and helm install that take no value.
var helmSwitches = strings.Fields(`atomic cleanup-on-fail create-namespace debug dependency-update devel disable-openapi-validation
	force force-conflicts force-replace insecure-skip-tls-verify no-hooks pass-credentials plain-http reset-then-reuse-values
	reset-values reuse-values rollback-on-failure skip-crds skip-schema-validation take-ownership verify wait wait-for-jobs`)

// workflowReleases returns the releases that the scripts of CI jobs install with values files.
func workflowReleases(r *files.Revision) []outsideApp {
	var apps []outsideApp
	for _, name := range r.Files() {
		var workflow yaml.Node
		if !workflowFile.MatchString(name) || yaml.Unmarshal(r.Summary(name).Text, &workflow) != nil {
			continue
		}
		repositories := map[string]string{}
		for _, args := range helmCommands(&workflow, func(string) string { return "*" }) {
			if addsRepository(args) {
				repositories[args[2]] = args[3]
			} else if release, installs := parseInstall(args); installs && len(release.ValueFiles) > 0 {
				apps = append(apps, workflowRelease(r, name, release, repositories))
			}
		}
	}
	return apps
}

func addsRepository(args []string) bool {
	return len(args) >= 4 && args[0] == "repo" && args[1] == "add"
}

// helmCommands returns the arguments of each call of helm in the texts below a node, with a stand-in for each variable.
func helmCommands(node *yaml.Node, standIn func(variable string) string) [][]string {
	var commands [][]string
	for i, child := range node.Content {
		isTitle := node.Kind == yaml.MappingNode && i%2 == 1 && node.Content[i-1].Value == "name"
		if !isTitle {
			commands = append(commands, helmCommands(child, standIn)...)
		}
	}
	if !strings.Contains(node.Value, "helm") {
		return commands
	}
	script := shellComment.ReplaceAllString(shellVariable.ReplaceAllStringFunc(node.Value, standIn), "")
	script = strings.NewReplacer("\\\n", " ", `"`, "", "'", "").Replace(script)
	for _, command := range commandEnd.Split(script, -1) {
		words := strings.Fields(command)
		if i := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == "helm" }); i >= 0 {
			commands = append(commands, words[i+1:])
		}
	}
	return commands
}

// parseInstall reads the arguments of helm, and reports whether they install or upgrade a release.
func parseInstall(args []string) (config.Release, bool) {
	var release config.Release
	flags := pflag.NewFlagSet("helm", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringSliceVarP(&release.ValueFiles, "values", "f", nil, "")
	flags.StringVarP(&release.Namespace, "namespace", "n", "", "")
	flags.StringVar(&release.Repository, "repo", "", "")
	flags.StringVar(&release.Version, "version", "", "")
	flags.BoolP("install", "i", false, "")
	for _, name := range append([]string{"dry-run"}, helmSwitches...) {
		flags.String(name, "false", "")
		flags.Lookup(name).NoOptDefVal = "true"
	}
	// What was read before a fault still counts.
	_ = flags.Parse(args)
	verb := slices.IndexFunc(flags.Args(), func(word string) bool { return word == "upgrade" || word == "install" })
	release.Name, release.Chart = flags.Arg(verb+1), flags.Arg(verb+2)
	isDryRun := slices.Contains([]string{"true", "client", "server"}, flags.Lookup("dry-run").Value.String())
	// helm plugin install deploys nothing.
	hasChart := release.Chart != "" && flags.Arg(0) != "plugin"
	return release, verb >= 0 && !isDryRun && (hasChart || len(release.ValueFiles) > 0)
}

// workflowRelease finds the files of a release. The repositories are those of helm repo add, by their names.
func workflowRelease(r *files.Revision, workflow string, release config.Release, repositories map[string]string) outsideApp {
	app := outsideApp{name: "a Helm release that " + workflow + " installs"}
	if alias, chart, _ := strings.Cut(release.Chart, "/"); repositories[alias] != "" {
		release.Repository, release.Chart = cmp.Or(release.Repository, repositories[alias]), chart
	}
	isLiteral := !strings.Contains(release.Name+release.Namespace+release.Repository+release.Chart+release.Version, "*")
	for _, written := range release.ValueFiles {
		found := valuesMatching(r, path.Clean(written))
		isLiteral = isLiteral && slices.Equal(found, []string{path.Clean(written)})
		app.settings = append(app.settings, found...)
	}
	if isLiteral {
		release.ValueFiles = app.settings
		app.release = locateChart(r, ".", release)
	}
	return app
}

// valuesMatching returns the files that a job may mean by a path, whatever its variables and its working folder are.
func valuesMatching(r *files.Revision, pattern string) []string {
	if tree.Exists(r.FS, pattern) && !isForTests(r, pattern) {
		return []string{pattern}
	}
	if strings.Trim(strings.TrimSuffix(pattern, path.Ext(pattern)), "*./") == "" {
		return nil
	}
	for strings.HasPrefix(pattern, "../") || strings.HasPrefix(pattern, "*/") {
		_, pattern, _ = strings.Cut(pattern, "/")
	}
	return slices.DeleteFunc(slices.Clone(r.Files()), func(name string) bool {
		matches, _ := doublestar.Match("**/"+pattern, name)
		return !matches || isForTests(r, name) || isManifest(r, name)
	})
}

// isForTests reports whether a file holds values with which a job only tries a chart out.
func isForTests(r *files.Revision, name string) bool {
	_, inside, _ := r.ChartOf(name)
	return strings.HasPrefix(inside, "ci/") || testFolder.MatchString(name)
}
