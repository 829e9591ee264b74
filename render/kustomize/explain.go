package kustomize

import (
	"errors"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render/build"
)

// explain rewrites kustomize's error, which is long, seldom names the file, and quotes whole objects.
func explain(l *layout, err error) *build.Error {
	if failure := firstSyntaxError(l); failure != nil {
		return failure
	}
	var secrets secret.Masker
	for _, f := range l.sortedFiles() {
		objects, invalid := manifest.Decode(f.text)
		syntax, found := errors.AsType[*manifest.SyntaxError](invalid)
		if found && f.roles&asResource != 0 && strings.Contains(err.Error(), "missing ") {
			return l.errorAt(f.path, syntax.Line, syntax.Err.Error())
		}
		for _, o := range objects {
			secrets.Hide(o.Object, nil)
		}
	}
	for _, f := range l.folders {
		learnSecrets(&secrets, l, f)
	}
	dir, message := innermost(l, err.Error())
	at := l.root.path
	if inner := l.folders[dir]; inner != nil {
		at = inner.path
	}
	// Paths come first, since a scrubbed one would no longer be recognised.
	message = virtualTop.ReplaceAllString(message, "")
	message = cycle.ReplaceAllString(message, "cycle detected: it includes $1, which holds or includes it")
	return l.errorAt(at, 0, secrets.Scrub(plainly(message)))
}

// firstSyntaxError returns nil if kustomize can parse all files of a build.
func firstSyntaxError(l *layout) *build.Error {
	for _, f := range l.sortedFiles() {
		if syntax := syntaxError(f.text); syntax != nil {
			return l.errorAt(f.path, syntax.Line, syntax.Err.Error())
		}
	}
	return nil
}

// syntaxError returns nil if kustomize can parse the text as YAML.
func syntaxError(text []byte) *manifest.SyntaxError {
	if err := manifest.CheckEncoding(text); err != nil {
		return manifest.Locate(err, 1)
	}
	for line, document := range manifest.Documents(text) {
		nodes, err := kio.FromBytes(document)
		for i := 0; err == nil && i < len(nodes); i++ {
			_, err = nodes[i].MarshalJSON()
		}
		if err != nil && strings.Contains(err.Error(), "invalid document separator") {
			err = manifest.CheckSeparators(document)
		}
		if err != nil && strings.Contains(err.Error(), "yaml: ") {
			_, cause, _ := strings.Cut(err.Error(), "yaml: ")
			return manifest.LocateIn(document, errors.New("yaml: "+cause), line)
		}
	}
	return nil
}

var (
	recursion    = regexp.MustCompile(`(?:recursed accumulation of|couldn't make target for) path '([^']*)': `)
	fileOrFolder = regexp.MustCompile(`(?s)^accumulation err='(.*?)': ` +
		`(must build at directory|recursed merging|cycle detected|security; bases|new root|path ".*" is ambiguous)`)
	wrapper      = regexp.MustCompile(`^(?:accumulating (?:resources|components): |accumulateDirectory: "|loader.New ")+`)
	cycle        = regexp.MustCompile(`cycle detected: candidate root '([^']+)' contains visited root '[^']*'`)
	virtualTop   = regexp.MustCompile(top + `\d+/?`)
	pluginConfig = regexp.MustCompile("(?s) with config: `.*`")
)

// innermost returns the kustomization in which a build failed, and what kustomize said there.
func innermost(l *layout, message string) (place, string) {
	dir := l.root.path.dir()
	if all := recursion.FindAllStringSubmatchIndex(message, -1); all != nil {
		last := all[len(all)-1]
		if inner, err := l.locate(message[last[2]:last[3]]); err == nil {
			dir = inner
			message = message[last[1]:]
		}
	}
	message = wrapper.ReplaceAllString(message, "")
	if strings.Count(message, `"`)%2 == 1 {
		message = strings.TrimSuffix(message, `"`)
	}
	// kustomize tries each entry as a file and then as a folder, and reports both attempts.
	if at := fileOrFolder.FindStringSubmatchIndex(message); at != nil {
		if asFile := message[at[2]:at[3]]; strings.HasPrefix(message[at[4]:], "must build at") {
			return dir, asFile
		}
		return dir, message[at[4]:]
	}
	return dir, message
}

func plainly(message string) string {
	switch {
	case strings.Contains(message, "must specify --enable-helm"):
		return "it inflates a Helm chart in a way that is not supported; list the chart under helmCharts"
	case strings.Contains(message, "literal source"):
		return "a generator has a literal that is not KEY=VALUE"
	case strings.Contains(message, "env source files") && !strings.Contains(message, "security;"):
		return "a generator's env file is not lines of KEY=VALUE"
	case strings.Contains(message, "unable to parse SM or JSON patch"):
		return "a patch is neither an object with a kind and a name, nor a list of JSON patch operations"
	case strings.Contains(message, "invalid document separator"):
		return "only a comment may follow ---"
	case strings.Contains(message, "cannot merge or replace"):
		return "a generator with the behavior merge or replace names an object that its resources do not have"
	case strings.Contains(message, "behavior must be merge or replace"):
		return "a generator names an object that is already there, so it needs the behavior merge or replace"
	case strings.Contains(message, "external plugins disabled"):
		return "it uses a kustomize plugin, and plugins stay off because they run programs"
	case strings.Contains(message, "is not in or below"):
		return secret.DropDumps(message) + " (loadRestrictor in .diffbot.yaml can allow that)"
	}
	return secret.DropDumps(strings.ReplaceAll(pluginConfig.ReplaceAllString(message, ""), "errors:\n ", "errors:"))
}

// learnSecrets takes each line that goes into a generated Secret, and the value in each KEY=VALUE, for secret.
func learnSecrets(secrets *secret.Masker, l *layout, f *folder) {
	for _, g := range f.k.SecretGenerator {
		for _, literal := range g.LiteralSources {
			secrets.Learn(literal[strings.Index(literal, "=")+1:])
		}
	}
	_, files := GeneratorFiles(f.k)
	for _, name := range files {
		content, _ := l.read(f.path.dir().join(name))
		for line := range strings.Lines(string(content)) {
			secrets.Learn(line)
			secrets.Learn(line[strings.Index(line, "=")+1:])
		}
	}
}

// mayRunPlugins reports whether the deployer can be set to run them. Flux, which alone generates kustomizations, cannot.
func mayRunPlugins(job Job) bool { return !job.Source.Kustomize.Generate }

// needsPlugin reports whether a build failed for want of a plugin, or of a Secret that one generates.
func needsPlugin(l *layout, err error) bool {
	message := err.Error()
	namesSecret := strings.Contains(message, "Secret.") || strings.Contains(message, `Kind:"Secret"`)
	return strings.Contains(message, "external plugins disabled") || l.inflated.lacksSecrets && namesSecret
}
