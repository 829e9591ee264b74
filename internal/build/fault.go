package build

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/org/diffbot/internal/kustomization"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

// fail records a fault, unless there already is one.
func (s *session) fail(file place, line int, message string) {
	switch {
	case s.fault != nil:
	case file.tree != 0:
		s.fault = &Fault{File: s.rootFile().name, Message: "in " + file.name + " of the remote base " + s.origins[file.tree] + ": " + message}
	case s.isGenerated(file):
		s.fault = &Fault{File: s.root.name, Message: message}
	default:
		s.fault = &Fault{file.name, line, message}
	}
}

// lineOf returns the first line of a file that holds a text, or 0.
func (s *session) lineOf(file place, text string) int {
	content, _ := s.read(file)
	before, _, found := bytes.Cut(manifest.UTF8(content), []byte(text))
	if !found {
		return 0
	}
	return 1 + bytes.Count(before, []byte("\n"))
}

// failOnSyntax records a fault if a file is not valid YAML.
func (s *session) failOnSyntax(file place, content []byte) bool {
	for line, document := range manifest.Documents(content) {
		nodes, err := kio.FromBytes(document)
		for i := 0; err == nil && i < len(nodes); i++ {
			_, err = nodes[i].MarshalJSON()
		}
		if err != nil && strings.Contains(err.Error(), "invalid document separator") {
			err = manifest.CheckSeparators(document)
		}
		if err != nil && strings.Contains(err.Error(), "yaml: ") {
			_, cause, _ := strings.Cut(err.Error(), "yaml: ")
			syntax := manifest.Locate(errors.New("yaml: "+cause), line)
			s.fail(file, syntax.Line, syntax.Err.Error())
			return true
		}
	}
	return false
}

// explain records a fault for kustomize's error, which is long, seldom names the file, and quotes whole objects.
func (s *session) explain(err error) {
	for _, file := range slices.SortedFunc(maps.Keys(s.roles), place.compare) {
		if s.fault != nil || s.roles[file] == data || s.failOnSyntax(file, s.prepared[file]) {
			continue
		}
		objects, fault := manifest.Decode(s.prepared[file])
		for _, o := range objects {
			s.secrets.Hide(o.Object, nil)
		}
		syntax := (*manifest.SyntaxError)(nil)
		if s.roles[file] == resourceFile && errors.As(fault, &syntax) && strings.Contains(err.Error(), "missing ") {
			s.fail(file, syntax.Line, syntax.Err.Error())
		}
	}
	dir, message := s.innermost(err.Error())
	file := s.rootFile()
	if name := kustomization.Find(s.tree(dir.tree), dir.name); name != "" {
		file = place{dir.tree, name}
	}
	// Paths come first, since a scrubbed one would no longer be recognised.
	message = regexp.MustCompile(regexp.QuoteMeta(s.top())+`\d+/?`).ReplaceAllString(message, "")
	message = cycle.ReplaceAllString(message, "cycle detected: it includes $1, which holds or includes it")
	s.fail(file, 0, s.secrets.Scrub(s.plainly(message)))
}

var (
	recursion    = regexp.MustCompile(`(?:recursed accumulation of|couldn't make target for) path '([^']*)': `)
	fileOrFolder = regexp.MustCompile(`(?s)^accumulation err='(.*?)': (must build at directory|recursed merging|cycle detected|security; bases|new root|path ".*" is ambiguous)`)
	wrapper      = regexp.MustCompile(`^(?:accumulating (?:resources|components): |accumulateDirectory: "|loader.New ")+`)
	cycle        = regexp.MustCompile(`cycle detected: candidate root '([^']+)' contains visited root '[^']*'`)
	pluginConfig = regexp.MustCompile("(?s) with config: `.*`")
)

// innermost returns the kustomization in which a build failed, and what kustomize said there.
func (s *session) innermost(message string) (place, string) {
	dir := s.root
	if all := recursion.FindAllStringSubmatchIndex(message, -1); all != nil {
		last := all[len(all)-1]
		if inner, err := s.locate(message[last[2]:last[3]]); err == nil {
			dir, message = inner, message[last[1]:]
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

func (s *session) plainly(message string) string {
	switch {
	case strings.Contains(message, "must specify --enable-helm"):
		return "it inflates a Helm chart: " + s.NoHelm
	case strings.Contains(message, "literal source"):
		return "a generator has a literal that is not KEY=VALUE"
	case strings.Contains(message, "env source files") && !strings.Contains(message, "security;"):
		return "a generator's env file is not lines of KEY=VALUE in UTF-8"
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

// learnLines takes each line of a secret file, and the value in each KEY=VALUE, for secret.
func (s *session) learnLines(content []byte) {
	for line := range strings.Lines(string(content)) {
		s.secrets.Learn(line)
		s.secrets.Learn(line[strings.Index(line, "=")+1:])
	}
}
