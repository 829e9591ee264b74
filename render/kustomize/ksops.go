package kustomize

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/build"
)

// KSOPS only decrypts the files that it lists, and SOPS leaves their keys readable. So the loader lists
// those objects itself, with the ciphertext in place of each value.

// The annotations with which a generator plugin sets its options.
const (
	needsHashAnnotation = "kustomize.config.k8s.io/needs-hash"
	behaviorAnnotation  = "kustomize.config.k8s.io/behavior"
)

// errUnreadable means that a file does not show which objects or keys it holds.
var errUnreadable = errors.New("its names are encrypted")

type ksopsGenerator struct {
	Files      []string      `json:"files"`
	SecretFrom []ksopsSecret `json:"secretFrom"`
}

// A ksopsSecret is made of whole files and of env files.
type ksopsSecret struct {
	Metadata    types.ObjectMeta `json:"metadata"`
	Type        string           `json:"type"`
	Files       []string         `json:"files"`
	BinaryFiles []string         `json:"binaryFiles"`
	Envs        []string         `json:"envs"`
}

// A ksopsReader stands in for the KSOPS generators of one kustomization.
type ksopsReader struct {
	*layout
	folder *folder
}

// replaceKSOPS puts the objects that a kustomization's KSOPS generators would give in their place.
func replaceKSOPS(l *layout, f *folder) error {
	r := ksopsReader{l, f}
	entries := f.k.Generators
	f.k.Generators = nil
	for _, entry := range entries {
		found := parseKSOPS(l.textOf(f, entry))
		if len(found) == 0 {
			f.k.Generators = append(f.k.Generators, entry)
		}
		for _, generator := range found {
			if err := r.generate(generator); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseKSOPS returns nil unless a text holds KSOPS generators and nothing else.
func parseKSOPS(text []byte) []ksopsGenerator {
	objects, err := manifest.Decode(text)
	if err != nil {
		return nil
	}
	found := make([]ksopsGenerator, len(objects))
	for i, o := range objects {
		encoded, _ := o.MarshalJSON() // It was read from JSON.
		if o.GetKind() != "ksops" || yaml.Unmarshal(encoded, &found[i]) != nil {
			return nil
		}
	}
	return found
}

func (r ksopsReader) generate(generator ksopsGenerator) error {
	for _, name := range generator.Files {
		err := r.addFile(name)
		if errors.Is(err, errUnreadable) {
			r.leaveOut(name, name)
		} else if err != nil {
			return err
		}
	}
	for _, from := range generator.SecretFrom {
		err := r.addSecret(from)
		if errors.Is(err, errUnreadable) {
			r.leaveOut(from.Metadata.Name, slices.Concat(from.Files, from.BinaryFiles, from.Envs)...)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// leaveOut warns of a part. A warning that the base has too is dropped, so a digest of the ciphertext keeps it for an edit.
func (r ksopsReader) leaveOut(part string, sources ...string) {
	digest := sha256.New()
	for _, source := range sources {
		content, _ := r.content(source[strings.Index(source, "=")+1:])
		digest.Write(content)
	}
	r.inflated.lacksSecrets = true
	warning := finding.KSOPS.Warn(part+" in "+r.folder.path.name, "", fmt.Sprintf("%.4x", digest.Sum(nil)))
	r.inflated.warnings = append(r.inflated.warnings, warning)
}

// content reads a file as KSOPS does, which no load restriction binds. One outside the repository may well exist.
func (r ksopsReader) content(name string) ([]byte, error) {
	content, err := r.read(r.folder.path.dir().join(name))
	switch {
	case errors.Is(err, tree.ErrMissing):
		return nil, r.errorAt(r.folder.path, r.lineOf(r.folder.path, "generators:"), "its KSOPS generator names "+name+", which does not exist")
	case err != nil:
		return nil, errUnreadable
	}
	return manifest.UTF8(content), nil
}

func (r ksopsReader) addFile(name string) error {
	text, err := r.content(name)
	if err != nil {
		return err
	}
	at := r.folder.path.dir().join(name)
	if err := r.checkAliases(at, text); err != nil {
		return err
	}
	if syntax := syntaxError(text); syntax != nil {
		return r.errorAt(at, syntax.Line, syntax.Err.Error())
	}
	objects, err := manifest.Decode(text)
	if err != nil || len(objects) == 0 || slices.ContainsFunc(objects, cannotStandIn) {
		return errUnreadable
	}
	for _, o := range objects {
		r.add(o, at.origin(0))
	}
	return nil
}

// cannotStandIn reports whether an object's identity is encrypted, or it overrides another and is no Secret.
func cannotStandIn(o *manifest.Object) bool {
	identity := map[string]any{"apiVersion": o.GetAPIVersion(), "kind": o.GetKind(), "metadata": o.Object["metadata"]}
	return manifest.Holds(identity, secret.IsCiphertext) || overrides(o) && manifest.KindOf(o) != manifest.Secret
}

func overrides(o *manifest.Object) bool {
	behavior := o.GetAnnotations()[behaviorAnnotation]
	return behavior == "merge" || behavior == "replace"
}

func (r ksopsReader) addSecret(from ksopsSecret) error {
	values := map[string]any{}
	for _, source := range slices.Concat(from.Files, from.BinaryFiles) {
		key, name, isKeyed := strings.Cut(source, "=")
		if !isKeyed {
			key, name = path.Base(source), source
		}
		content, err := r.content(name)
		if err != nil {
			return err
		}
		values[key] = secret.AsCiphertext(content)
	}
	for _, name := range from.Envs {
		content, err := r.content(name)
		if err != nil {
			return err
		}
		if !strings.Contains(string(content), "\nsops_mac=") {
			return errUnreadable
		}
		for line := range strings.Lines(string(content)) {
			key, value, isPair := strings.Cut(strings.TrimSpace(line), "=")
			if isPair && !strings.HasPrefix(key, "#") && !strings.HasPrefix(key, "sops_") {
				values[key] = value
			}
		}
	}
	o := &manifest.Object{Object: map[string]any{"apiVersion": "v1", "kind": manifest.Secret.Kind, "stringData": values}}
	o.Object["type"] = cmp.Or(from.Type, "Opaque")
	o.SetName(from.Metadata.Name)
	o.SetNamespace(from.Metadata.Namespace)
	o.SetLabels(from.Metadata.Labels)
	o.SetAnnotations(from.Metadata.Annotations)
	r.add(o, r.folder.path.origin(r.lineOf(r.folder.path, "generators:")))
	return nil
}

// add lists an object as a resource, or as a built-in generator if it overrides another, which no resource can.
func (r ksopsReader) add(o *manifest.Object, origin manifest.Origin) {
	isOverride := overrides(o)
	annotations := o.GetAnnotations()
	behavior := annotations[behaviorAnnotation]
	needsHash, _ := strconv.ParseBool(annotations[needsHashAnnotation])
	delete(annotations, behaviorAnnotation)
	delete(annotations, needsHashAnnotation)
	if needsHash && !isOverride {
		annotations[konfig.ConfigAnnoDomain+"/needsHashSuffix"] = "enabled"
	}
	if len(annotations) == 0 {
		annotations = nil
	}
	o.SetAnnotations(annotations)
	if manifest.KindOf(o) == manifest.Secret {
		secret.Unwrap(o.Object)
	}
	k := r.folder.k
	name := fmt.Sprintf("ksops-%d.diffbot.yaml", len(k.Resources)+len(k.Generators))
	fields := o.Object
	if isOverride {
		fields = secretGenerator(o, behavior, needsHash)
		k.Generators = append(k.Generators, name)
	} else {
		mark, _ := json.Marshal(build.Manifests{{Origin: origin}})
		fields[chartKey] = string(mark)
		k.Resources = append(k.Resources, name)
	}
	r.added[r.folder.path.dir().join(name)], _ = yaml.Marshal(fields) // They were read from JSON.
}

// secretGenerator returns the settings with which kustomize's own generator gives a Secret.
func secretGenerator(o *manifest.Object, behavior string, needsHash bool) map[string]any {
	literals := map[string]string{}
	for _, field := range []string{"data", "stringData"} {
		for key := range manifest.Map(o.Object, field) {
			value, _ := manifest.DataValue(o, key)
			literals[key] = key + "=" + value
		}
	}
	return map[string]any{
		"apiVersion": konfig.BuiltinPluginApiVersion,
		"kind":       "SecretGenerator",
		"metadata":   types.ObjectMeta{Name: o.GetName(), Namespace: o.GetNamespace()},
		"behavior":   behavior,
		"type":       manifest.String(o.Object, "type"),
		"literals":   slices.Sorted(maps.Values(literals)),
		"options": types.GeneratorOptions{
			Labels: o.GetLabels(), Annotations: o.GetAnnotations(), DisableNameSuffixHash: !needsHash, Immutable: o.Object["immutable"] == true,
		},
	}
}
