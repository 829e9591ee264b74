package build

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kustomization"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A role is what a file is to the build.
type role int

const (
	unknown role = iota
	// A manifest holds objects, and a setting is any other YAML that kustomize parses.
	resourceFile
	setting
	// Data goes into a generated object byte for byte.
	data
)

var errFault = errors.New("the build has a fault")

// generate makes up the kustomization that Flux would for a plain folder.
func generate(dir string, entries []string) []byte {
	k := types.Kustomization{}
	for _, entry := range entries {
		k.Resources = append(k.Resources, "./"+strings.TrimPrefix(entry, dir+"/"))
	}
	if len(entries) == 0 {
		// kustomize refuses a kustomization that says nothing.
		k.Namespace = "none"
	}
	encoded, _ := json.Marshal(k)
	return encoded
}

// kustomizationAt returns a kustomization as kustomize should see it: with the deployer's settings,
// and with remote bases as local paths. It checks each file that it names, while it knows who names it.
func (s *session) kustomizationAt(file place) ([]byte, error) {
	if content, found := s.prepared[file]; found {
		return content, nil
	}
	content := s.generated
	if !s.isGenerated(file) {
		if _, _, err := s.resolve(file); err != nil {
			return nil, err
		}
		if content = s.readYAML(file, file); s.fault != nil {
			return nil, errFault
		}
	}
	isRoot := file.dir() == s.root
	k, err := s.parse(file, content, isRoot)
	if err != nil {
		return nil, err
	}
	edited := isRoot && s.Build.Tool != ""
	if edited {
		s.Build.Edit(k, func(entry string) bool {
			_, _, err := s.resolve(s.root.join(entry))
			return err == nil
		})
	}
	s.customSchema = s.customSchema || len(k.OpenAPI) > 0
	edited = s.mountRemotes(file, k) || edited
	s.checkFiles(file, k)
	s.prepareCharts(file, k)
	if s.fault != nil {
		return nil, errFault
	}
	if edited {
		if content, err = json.Marshal(k); err != nil {
			return nil, err
		}
	}
	s.prepared[file] = content
	return content, nil
}

func (s *session) parse(file place, content []byte, isRoot bool) (*types.Kustomization, error) {
	k, err := kustomization.Parse(content)
	// Flux overlooks unknown fields in the kustomization that it edits, and accepts an empty one.
	if lenient := isRoot && s.Build.Tool == deployer.Flux; err == nil && !lenient {
		k = &types.Kustomization{}
		err = k.Unmarshal(content)
	} else if err == nil && len(k.Resources) == 0 && len(k.BuildMetadata) == 0 && k.CheckEmpty() != nil {
		k.Namespace = "none"
	}
	if err == nil {
		return k, nil
	}
	if !s.failOnSyntax(file, content) {
		_, cause, _ := strings.Cut(err.Error(), "json: ")
		s.fail(file, 0, "invalid kustomization: "+secret.DropDumps(cause))
	}
	return nil, errFault
}

// mountRemotes has the parent fetch each remote base, and reports whether there was any.
func (s *session) mountRemotes(file place, k *types.Kustomization) (found bool) {
	for _, entries := range slices.Concat(kustomization.Includes(k), kustomization.Plugins(k)) {
		for i, entry := range entries {
			if _, isRemote := kustomization.ParseRemote(entry); !isRemote || s.fault != nil {
				continue
			}
			reply, err := s.line.ask(Request{Operation: Mount, Path: entry})
			if err != nil {
				s.fail(file, s.lineOf(file, entry), fmt.Sprintf("remote base %s: %v", entry, err))
				continue
			}
			if reply.Path == "" {
				continue // It is a single file after all, which kustomize downloads.
			}
			s.tree(reply.Tree)
			s.origins[reply.Tree] = entry
			entries[i], _ = filepath.Rel(s.virtual(file.dir()), s.virtual(place{reply.Tree, reply.Path}))
			found = true
		}
	}
	return found
}

var fileExtension = regexp.MustCompile(`\.[a-z]{2,10}$`)

func (s *session) checkFiles(file place, k *types.Kustomization) {
	configMaps, secrets := kustomization.GeneratorFiles(k)
	for _, generator := range k.SecretGenerator {
		for _, literal := range generator.LiteralSources {
			s.secrets.Learn(literal[strings.Index(literal, "=")+1:])
		}
		for _, source := range generator.FileSources {
			// What is no file and does not look like one is most likely the value itself.
			if _, name, keyed := strings.Cut(source, "="); keyed && !fileExtension.MatchString(name) {
				if _, _, err := s.resolve(file.dir().join(name)); err != nil {
					s.fail(file, s.lineOf(file, source), "a secretGenerator names a file that cannot be read; a value belongs under literals")
				}
			}
		}
	}
	for _, named := range []struct {
		entries []string
		role    role
	}{
		{slices.Concat(configMaps, secrets), data},
		{slices.Concat(kustomization.Includes(k)...), resourceFile},
		{slices.Concat(slices.Concat(kustomization.Plugins(k)...), kustomization.Patches(k), kustomization.Settings(k)), setting},
	} {
		for _, entry := range named.entries {
			if kustomization.Inline(entry) {
				s.checkAliases(file, []byte(entry))
			} else if s.fault == nil {
				s.checkFile(file, entry, named.role)
			}
		}
	}
	for _, entry := range secrets {
		if content, err := s.read(file.dir().join(entry)); err == nil {
			s.learnLines(content)
		}
	}
}

func (s *session) checkFile(by place, entry string, as role) {
	if kustomization.IsRemote(entry) {
		if _, err := s.tree(0).ask(Download, entry); err != nil {
			s.fail(by, s.lineOf(by, entry), fmt.Sprintf("%s: %v", entry, err))
		}
		return
	}
	file := by.dir().join(entry)
	// The way to a remote base leads through the top folder, outside every tree.
	if mounted, err := s.locate(filepath.Join(s.virtual(by.dir()), entry)); err == nil && s.origins[mounted.tree] != "" {
		file = mounted
	}
	resolved, isDir, err := s.resolve(file)
	switch {
	case err != nil:
		s.fail(by, s.lineOf(by, entry), fmt.Sprintf("cannot read %s: %v", entry, errors.Unwrap(err)))
	case isDir || s.roles[resolved] == as:
	case s.roles[resolved] != unknown:
		s.shared[resolved] = true
	case as == data:
		s.roles[resolved] = data
		if _, err := s.read(resolved); err != nil {
			s.fail(resolved, 0, errors.Unwrap(err).Error())
		}
	default:
		s.roles[resolved], s.prepared[resolved] = as, s.readYAML(by, resolved)
		if as == resourceFile {
			s.count(resolved, s.prepared[resolved])
		}
	}
}

// readYAML returns a file as UTF-8, unless it is past a limit.
func (s *session) readYAML(by, file place) []byte {
	content, err := s.read(file)
	if err != nil {
		s.fail(by, 0, err.Error())
	}
	content = manifest.UTF8(content)
	s.checkAliases(file, content)
	return content
}

func (s *session) checkAliases(file place, content []byte) {
	for line, document := range manifest.Documents(content) {
		if err := manifest.CheckAliases(document); err != nil {
			s.fail(file, line, err.Error())
		}
	}
}

// count refuses a build with too many objects before kustomize spends minutes on them.
func (s *session) count(file place, content []byte) bool {
	s.documents += bytes.Count(content, []byte("\nkind:")) + bytes.Count(content, []byte("\n{"))
	if s.documents > manifest.MaxObjects {
		s.tooMany(file.name)
	}
	return s.documents <= manifest.MaxObjects
}

func (s *session) tooMany(name string) {
	s.fail(place{name: name}, 0, fmt.Sprintf("the target has more than the limit of %d objects", manifest.MaxObjects))
}
