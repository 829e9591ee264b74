package build

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/manifest"
)

// variable matches an escaped dollar, or an expression with the name that it starts with.
var variable = regexp.MustCompile(`\$\$|\$\{#?([_[:alpha:]][_[:alnum:]]*)(?:[^{}]|\{[^{}]*\})*\}`)

// substitute fills in Flux's variables. One whose value cannot be known is left as it is written.
func (s *session) substitute(encoded []byte) (Object, error) {
	built := Object{JSON: encoded}
	if len(s.Variables) == 0 && !s.MoreVariables || !bytes.Contains(encoded, []byte("$")) {
		return built, nil
	}
	var o manifest.Object
	if o.UnmarshalJSON(encoded) != nil || deployer.FluxSays(&o, "substitute", "disabled") {
		return built, nil
	}
	// Flux works on YAML text, so a value can turn into a number.
	text, err := yaml.JSONToYAML(encoded)
	if err != nil {
		return built, err
	}
	var kept [][]byte
	text = variable.ReplaceAllFunc(text, func(expression []byte) []byte {
		name := string(variable.FindSubmatch(expression)[1])
		if _, known := s.Variables[name]; known || name == "" || !s.MoreVariables {
			return expression
		}
		kept, built.Unresolved = append(kept, expression), append(built.Unresolved, name)
		return fmt.Appendf(nil, "${%s%d}", keptPrefix, len(kept)-1)
	})
	substituted, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		var index int
		if _, err := fmt.Sscanf(name, keptPrefix+"%d", &index); err == nil && index >= 0 && index < len(kept) {
			return string(kept[index]), true
		}
		return s.Variables[name], true
	})
	if err == nil {
		built.JSON, err = yaml.YAMLToJSON([]byte(substituted))
	}
	slices.Sort(built.Unresolved)
	built.Unresolved = slices.Compact(built.Unresolved)
	switch {
	case s.Build.Tool != deployer.Flux && (err != nil || len(s.Variables) == 0):
		// It is only a guess that Flux deploys this, so its variables are marked and nothing more.
		built.JSON = encoded
	case err != nil:
		return built, fmt.Errorf("%s: Flux cannot substitute its variables: an expression or its result is not valid", manifest.IDOf(&o))
	}
	return built, nil
}

const keptPrefix = "DIFFBOT_KEPT_"
