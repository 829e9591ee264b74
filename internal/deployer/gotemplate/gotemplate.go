// Package gotemplate has what the Go templates of ApplicationSets, ResourceSets and helmfiles share.
// They must run in a worker, whose limits on time and memory end a long loop.
package gotemplate

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render/helm"
)

// Functions returns Sprig's functions, but for those that read the environment or DNS.
// Each gives the same result in every run.
func Functions() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	maps.Copy(all, helm.ConstantFunctions())
	return all
}

// HermeticFunctions returns those of [Functions] that are in Sprig's hermetic set, which has no clock.
func HermeticFunctions() template.FuncMap {
	hermetic := sprig.HermeticTxtFuncMap()
	all := Functions()
	maps.DeleteFunc(all, func(name string, _ any) bool { return hermetic[name] == nil })
	return all
}

// ToYAML is toYaml as Argo CD and the Flux Operator have it, with no line break at the end.
func ToYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

const maxOutput = 64 << 20

// ErrTooLong is the error of an [Output] that is full.
var ErrTooLong = fmt.Errorf("its templates give more than the limit of %d MiB", maxOutput>>20)

// An Output collects the text of templates, up to one limit for all of them.
type Output struct {
	text    strings.Builder
	written int
}

// Write implements [io.Writer].
func (o *Output) Write(more []byte) (int, error) {
	if o.written+len(more) > maxOutput {
		return 0, ErrTooLong
	}
	o.written += len(more)
	return o.text.Write(more)
}

// Take returns what has been written since the last call.
func (o *Output) Take() string {
	text := o.text.String()
	o.text.Reset()
	return text
}

// Name is the name that a template must have for [Cause].
const Name = "text"

var position = regexp.MustCompile(`^template: ` + Name + `:[\d:]+ (executing "` + Name + `" )?`)

// Cause returns a template's error without the secrets among its values, and without the position,
// which is that in one string and not in the file.
func Cause(err error, values map[string]any) string {
	return secret.ScrubTemplateError(position.ReplaceAllString(err.Error(), ""), values)
}
