package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/secret"
)

// ErrNotManifest marks a document that is valid YAML but has no apiVersion and no kind.
var ErrNotManifest = errors.New("not a Kubernetes object: it has no apiVersion and no kind")

// A SyntaxError is a fault in a manifest. It quotes no value.
type SyntaxError struct {
	Line int
	Err  error
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *SyntaxError) Unwrap() error { return e.Err }

// Read returns the manifests in a file of YAML or JSON as kubectl reads them, with lists unpacked.
// It returns those that it could read, and the first error, which is a [*SyntaxError].
func Read(file string, text []byte) ([]*Manifest, error) {
	var manifests []*Manifest
	var first error
	for line, document := range Documents(UTF8(text)) {
		objects, err := decodeDocument(document)
		origin := Origin{file, line + Preamble(document)}
		for _, o := range objects {
			manifests = append(manifests, &Manifest{Object: o, Origin: origin})
		}
		if err != nil && (first == nil || errors.Is(first, ErrNotManifest)) {
			first = Locate(err, line)
		}
	}
	return manifests, first
}

// Decode is [Read] for text that comes from no file.
func Decode(text []byte) ([]*Object, error) {
	manifests, err := Read("", text)
	return Objects(manifests), err
}

var yamlLine = regexp.MustCompile(`^(?:yaml: )?(?:unmarshal errors:\s+)?(?:line (\d+): )?`)

// misindented matches the errors about a line that does not fit its block. The parser counts their lines from 0.
var misindented = regexp.MustCompile(`did not find expected (?:key|'-' indicator)`)

// LocateIn is [Locate] for an error of YAML v3, which names the start of the block that holds a misindented line.
func LocateIn(document []byte, err error, line int) *SyntaxError {
	if misindented.MatchString(err.Error()) {
		// YAML v2 names the line itself.
		_, exact := yaml.YAMLToJSON(document)
		err = cmp.Or(exact, err)
	}
	return Locate(err, line)
}

// Locate turns a YAML error about a document that starts at a line into one about its file.
func Locate(err error, line int) *SyntaxError {
	match := yamlLine.FindStringSubmatch(err.Error())
	if match[0] == "" {
		return &SyntaxError{line, err}
	}
	if offset, invalid := strconv.Atoi(match[1]); invalid == nil {
		line += offset - 1
		if misindented.MatchString(err.Error()) {
			line++
		}
	}
	return &SyntaxError{line, errors.New("invalid YAML: " + secret.DropDumps(err.Error()[len(match[0]):]))}
}

func decodeDocument(document []byte) ([]*Object, error) {
	values, isJSON := jsonStream(document)
	if !isJSON {
		if err := cmp.Or(CheckEncoding(document), CheckSeparators(document), CheckAliases(document)); err != nil {
			return nil, err
		}
		value, err := yaml.YAMLToJSON(document)
		if err != nil {
			return nil, fmt.Errorf("yaml: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		values = []json.RawMessage{value}
	}
	var objects []*Object
	for _, encoded := range values {
		var value any
		if err := kubejson.Unmarshal(encoded, &value); err != nil {
			return objects, errors.New("invalid JSON: it is nested too deeply or holds a number out of range")
		}
		// The later of two equal keys wins, which would pass a Secret's data off as the next object's.
		if fields, _ := value.(map[string]any); fields["kind"] != Secret.Kind && !isJSON && hasSecretKind(document) {
			return nil, errors.New("a Secret runs into the next object: a --- is missing between them")
		}
		found, err := unpack(value)
		objects = append(objects, found...)
		if err != nil {
			return objects, err
		}
	}
	return objects, nil
}

var secretKindLine = regexp.MustCompile(`^kind: *["']?Secret\b`)

// hasSecretKind goes by lines, as a search of the whole text takes half as long as parsing it.
func hasSecretKind(document []byte) bool {
	for line := range bytes.Lines(document) {
		if bytes.HasPrefix(line, []byte("kind:")) && secretKindLine.Match(line) {
			return true
		}
	}
	return false
}

// jsonStream splits text into JSON values, if that is all that it holds.
func jsonStream(text []byte) ([]json.RawMessage, bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return nil, false
	}
	var values []json.RawMessage
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return nil, false
		}
		values = append(values, value)
	}
	return values, true
}

func unpack(value any) ([]*Object, error) {
	if value == nil {
		return nil, nil
	}
	fields, _ := value.(map[string]any)
	o := &Object{Object: fields}
	if items, found := fields["items"]; found && strings.HasSuffix(o.GetKind(), "List") {
		list, _ := items.([]any)
		var objects []*Object
		for _, item := range list {
			// The server leaves the type out of the items of a list such as ConfigMapList.
			typed, _ := item.(map[string]any)
			if typed != nil && typed["kind"] == nil && typed["apiVersion"] == nil && o.GetKind() != "List" {
				typed["apiVersion"] = o.GetAPIVersion()
				typed["kind"] = strings.TrimSuffix(o.GetKind(), "List")
			}
			found, err := unpack(item)
			objects = append(objects, found...)
			if err != nil {
				return objects, err
			}
		}
		return objects, nil
	}
	if err := Check(o); err != nil {
		return nil, err
	}
	return []*Object{o}, nil
}

// Check refuses an object that cannot be addressed, or is nested too deeply.
func Check(o *Object) error {
	switch {
	case o.GetAPIVersion() == "" && o.GetKind() == "":
		return ErrNotManifest
	case o.GetKind() == "":
		return errors.New("an object has no kind")
	case o.GroupVersionKind().Version == "":
		return fmt.Errorf("a %s has no valid apiVersion", o.GetKind())
	case IDOf(o).Name == "":
		return fmt.Errorf("a %s has no metadata.name, or one that is not a string", o.GetKind())
	case depth(o.Object) > MaxDepth:
		return fmt.Errorf("%s is nested deeper than the limit of %d levels", IDOf(o), MaxDepth)
	}
	return nil
}
