package argocd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// outsideKinds are the generators that ask a service.
var outsideKinds = []string{"scmProvider", "clusterDecisionResource", "pullRequest", "plugin"}

// configuredKey is where an outside generator gets its parameters from the configuration.
const configuredKey = "configuredParameters"

// configureGenerators gives each outside generator, in the order of the text, the next of a set's entries.
// It returns the entries that are left.
func configureGenerators(generators []map[string]any, entries []deployer.Generator) []deployer.Generator {
	for _, written := range generators {
		for _, kind := range outsideKinds {
			generator := manifest.Map(written, kind)
			// Only the configuration may set it.
			delete(generator, configuredKey)
			if generator != nil && len(entries) > 0 {
				generator[configuredKey] = entries[0].Parameters
				entries = entries[1:]
			}
		}
		entries = configureGenerators(nestedGenerators(written), entries)
	}
	return entries
}

func (t Tool) generatorsOf(set string) []deployer.Generator {
	return slices.DeleteFunc(slices.Clone(t.Generators), func(entry deployer.Generator) bool { return entry.Set != set })
}

type outsideGenerator struct {
	Configured []params          `json:"configuredParameters"`
	Values     map[string]string `json:"values"`
	Input      map[string]any    `json:"input"`
}

// outside returns the configured parameters, with what the controller adds to a service's answer.
func (g *generation) outside(kind string, written map[string]any) ([]result, error) {
	if manifest.Field(written, kind, configuredKey) == nil {
		cause := unknownError("its " + kind + " generator needs an outside service, which was not asked")
		entry := deployer.Generator{Set: g.Name, Parameters: []params{exampleParameters(g.Spec)}}
		return nil, fixableError{cause, config.Suggest(finding.ListResults, entry)}
	}
	generator, err := decode[outsideGenerator](written[kind], kind)
	if err != nil {
		return nil, err
	}
	g.usedConfigured = true
	var results []result
	for _, configured := range generator.Configured {
		all := params{}
		for key, value := range configured {
			g.templates.add(all, key, value)
		}
		if kind == "plugin" {
			g.templates.add(all, "generator", map[string]any{"input": generator.Input})
		}
		if err := g.templates.addValues(all, generator.Values); err != nil {
			return nil, err
		}
		results = append(results, result{params: all})
	}
	return results, nil
}

var (
	goParameter   = regexp.MustCompile(`(?:^|[\s(|$])\.(\w+)`)
	flatParameter = regexp.MustCompile(`^\s*([\w.-]+)\s*$`)
)

// exampleParameters returns a value for each parameter that the template may want from an outside generator.
func exampleParameters(spec setSpec) params {
	parameter := flatParameter
	if spec.GoTemplate {
		parameter = goParameter
	}
	fromElsewhere := []string{"values", "generator"}
	if slices.ContainsFunc(spec.Generators, func(written map[string]any) bool { return len(nestedGenerators(written)) > 0 }) {
		fromElsewhere = append(fromElsewhere, "path", "metadata", "server", "nameNormalized")
	}
	examples := params{}
	manifest.EachString([]any{spec.Template, spec.TemplatePatch}, func(text string) {
		for _, action := range tag.FindAllStringSubmatch(text, -1) {
			for _, match := range parameter.FindAllStringSubmatch(action[1], -1) {
				if first, _, _ := strings.Cut(match[1], "."); !slices.Contains(fromElsewhere, first) {
					examples[match[1]] = config.Example
				}
			}
		}
	})
	return examples
}
