package argocd

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestOutsideGeneratorsTakeTheConfiguredParameters(t *testing.T) {
	tool := Tool{Workers: newWorkers(t), Generators: []deployer.Generator{
		{Set: "other", Parameters: []params{{"number": "9"}}},
		{Set: "s", Parameters: []params{{"number": 1}, {"number": "2"}}},
		{Set: "s", Parameters: []params{{"number": "3"}}},
	}}
	const strict = "goTemplate: true, goTemplateOptions: [missingkey=error], "
	for _, c := range []struct{ spec, name, want, unknown, err string }{
		{spec: "generators: [{pullRequest: {values: {v: 'a{{number}}'}}}]", name: "{{values.v}}", want: "a1 a2"},
		{spec: "generators: [{pullRequest: {}, selector: {matchLabels: {number: '2'}}}, {plugin: {}}]", name: "a{{number}}", want: "a2 a3"},
		{
			spec: strict + "generators: [{matrix: {generators: [{list: {elements: [{e: x}]}}, {plugin: {input: {parameters: {p: '{{.e}}'}}}}]}}]",
			name: "{{.generator.input.parameters.p}}{{.number}}", want: "x1 x2",
		},
		{
			spec: "generators: [{plugin: {}}, {plugin: {}}, {scmProvider: {configuredParameters: [{number: '4'}]}}]",
			name: "a{{number}}", want: "a1 a2 a3", unknown: "add generators: [{set: s, parameters: [{number: example}]}] to .diffbot.yaml",
		},
		{spec: strict + "generators: [{pullRequest: {}}]", name: "{{.branch}}", unknown: "fails with the parameters under generators"},
		{spec: strict + "generators: [{pullRequest: {}}]", name: "{{if}}", err: "a template fails"},
	} {
		set := parse(t, "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: s}, spec: {"+c.spec+named(c.name)+"}}")
		app := tool.App(t.Context(), set, repository{})
		says(t, c.spec, app.Unknown+app.Fix.Sentence(), c.unknown)
		says(t, c.spec, app.Error, c.err)
		equal(t, c.spec, names(app), c.want)
	}
}
