package argocd

import "testing"

func TestTemplateFunctionsAndOptions(t *testing.T) {
	workers := newWorkers(t)
	for _, c := range []struct{ option, name, want, err string }{
		{"default", `{{(fromYaml "a: b").a}}`, "b", ""},
		{"invalid", `{{last (fromYamlArray "[a, b]")}}`, "b", ""},
		{"zero", "{{.path.filenameNormalized}}", "top.yaml", ""},
		{"error", `{{expandenv "$HOME"}}`, "", "not defined"},
		{"error", `{{getHostByName "a.test"}}`, "", "not defined"},
	} {
		spec := "goTemplate: true, goTemplateOptions: [missingkey=" + c.option + "], generators: [" + git("files: [{path: envs/top.yaml}]") + "]"
		app := fleet.app(t, workers, "ApplicationSet", "name: s", spec+named(c.name))
		says(t, c.name, app.Error, c.err)
		equal(t, c.name, names(app), c.want)
	}
}

func TestSlugify(t *testing.T) {
	for want, arguments := range map[string][]any{
		"r-d-v1-2":  {"R & D v1.2!"},
		"feature":   {10, "feature/login-page"},
		"feature-l": {9, false, "feature/login-page"},
		"feat":      {4, "feature"},
	} {
		if got, err := slugify(arguments...); got != want || err != nil {
			t.Errorf("%v gives %q, %v; want %q", arguments, got, err, want)
		}
	}
}

func TestRandomFunctionsGiveTheSameAppEachTime(t *testing.T) {
	workers := newWorkers(t)
	spec := "goTemplate: true, generators: [{list: {elements: [{a: b}]}}]" + named("{{randAlpha 9}}{{uuidv4}}{{now}}")
	first := fleet.app(t, workers, "ApplicationSet", "name: s", spec)
	says(t, "the error", first.Error, "")
	equal(t, "the second app", fleet.app(t, workers, "ApplicationSet", "name: s", spec), first)
}
