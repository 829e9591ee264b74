package argocd

import (
	"cmp"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A pluginCommand is the init or the generate of a plugin. It is only ever read.
type pluginCommand struct {
	Command []string `json:"command"`
	Args    []string `json:"args"`
}

// kustomizeFlags are those of a plugin's command, which take the place of the build options in argocd-cm.
type kustomizeFlags struct{ helm, loadAnywhere bool }

// plainBuild returns the settings that do what a plugin's spec does, or the zero value if none do.
func plainBuild(definition map[string]any, vars *variables) buildSpec {
	spec, err := decode[struct {
		Init     pluginCommand `json:"init"`
		Generate pluginCommand `json:"generate"`
	}](definition, "spec")
	steps := spec.Generate.steps(vars)
	if err != nil || len(spec.Init.steps(vars)) > 0 || len(steps) != 1 {
		return buildSpec{}
	}
	words := steps[0]
	isOpaque := func(word string) bool { return !plainWord.MatchString(word) }
	if len(words) < 2 || slices.ContainsFunc(words, isOpaque) {
		return buildSpec{}
	}
	switch path.Base(words[0]) + " " + words[1] {
	case "kustomize build", "kubectl kustomize":
		return buildSpec{Kustomize: kustomizeCommand(words[2:])}
	case "helm template":
		return buildSpec{Helm: helmCommand(words[2:])}
	}
	return buildSpec{}
}

var (
	// plainWord has nothing that a shell acts on.
	plainWord     = regexp.MustCompile(`^[\w./=-]+$`)
	stepSeparator = regexp.MustCompile(`&&|;|\n`)
	// preparation matches the steps that leave the manifests as diffbot builds them.
	preparation = regexp.MustCompile(`^(|set( -[euo]+| pipefail)+|helm dep(endency)? (build|up|update)( \.)?)$`)
)

// steps returns the words of each program that the command runs, less those that only prepare.
// What it cannot read stays in the words, which are then not plain.
func (c pluginCommand) steps(vars *variables) [][]string {
	words := slices.Concat(c.Command, c.Args)
	steps := [][]string{words}
	if len(words) == 3 && slices.Contains([]string{"sh", "bash"}, path.Base(words[0])) && words[1] == "-c" {
		steps = nil
		for _, step := range stepSeparator.Split(strings.ReplaceAll(words[2], "\\\n", ""), -1) {
			steps = append(steps, shellWords(step, vars))
		}
	}
	return slices.DeleteFunc(steps, func(step []string) bool { return preparation.MatchString(strings.Join(step, " ")) })
}

// shellWords fills in the Application's name and namespace, and drops double quotes around a word.
func shellWords(step string, vars *variables) []string {
	words := strings.Fields(step)
	for i, word := range words {
		if strings.Count(word, `"`) == 2 {
			word = strings.ReplaceAll(word, `"`, "")
		}
		words[i] = os.Expand(word, func(name string) string {
			if name == "ARGOCD_APP_NAME" || name == "ARGOCD_APP_NAMESPACE" {
				return vars.values[name]
			}
			return "$" + name
		})
	}
	return words
}

func newFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// kustomizeCommand returns nil unless the arguments build the source's own folder with known flags.
func kustomizeCommand(args []string) *kustomizeSpec {
	flags := newFlags()
	helm := flags.Bool("enable-helm", false, "")
	restrictor := flags.String("load-restrictor", "", "")
	// The build says so if it meets a kustomize plugin.
	flags.Bool("enable-alpha-plugins", false, "")
	flags.Bool("enable-exec", false, "")
	if flags.Parse(args) != nil || flags.NArg() > 1 || path.Clean(flags.Arg(0)) != "." {
		return nil
	}
	return &kustomizeSpec{flags: &kustomizeFlags{helm: *helm, loadAnywhere: *restrictor == "LoadRestrictionsNone"}}
}

// helmCommand returns nil unless the arguments render the source's own folder with known flags.
func helmCommand(args []string) *helmSpec {
	flags := newFlags()
	namespace := flags.StringP("namespace", "n", "", "")
	values := flags.StringArrayP("values", "f", nil, "")
	name := flags.String("name-template", "", "")
	includeCRDs := flags.Bool("include-crds", false, "")
	flags.Bool("dependency-update", false, "")
	if flags.Parse(args) != nil || flags.NArg() < 1 || flags.NArg() > 2 {
		return nil
	}
	// An absolute path is in the plugin's container, and not in the repository.
	if path.Clean(flags.Arg(flags.NArg()-1)) != "." || slices.ContainsFunc(*values, path.IsAbs) {
		return nil
	}
	if flags.NArg() == 2 {
		*name = flags.Arg(0)
	}
	return &helmSpec{ReleaseName: cmp.Or(*name, "release-name"), Namespace: *namespace, ValueFiles: *values, SkipCRDs: !*includeCRDs}
}
