package flux

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer/gotemplate"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/worker"
)

var renderTask = worker.Define("resourceset", renderSet)

func init() { renderTask.Register() }

type renderJob struct {
	Spec resourceSetSpec
	// Providers start with the set itself.
	Providers []provider
}

type renderResult struct {
	Objects []renderedObject
	Error   string
}

type renderedObject struct {
	Fields map[string]any
	// HoldsID means that it holds the stand-in for an input's id.
	HoldsID bool
}

// renderSet does what the Flux Operator does before it writes to the cluster.
func renderSet(_ *worker.Parent, job renderJob) renderResult {
	inputs, err := combineInputs(job.Spec, job.Providers)
	if err != nil {
		return renderResult{Error: err.Error()}
	}
	if len(job.Spec.Inputs)+len(job.Spec.InputsFrom) == 0 {
		inputs = []inputSet{{values: input{}}}
	}
	run := &rendering{spec: job.Spec, inputs: inputs, functions: setFunctions(), seen: map[manifest.ID]bool{}}
	err = run.addAll("spec", job.Spec.resourceTemplates)
	for i := 0; i < len(job.Spec.Steps) && err == nil; i++ {
		err = run.addAll(fmt.Sprintf("spec.steps[%d]", i), job.Spec.Steps[i])
	}
	if err != nil {
		return renderResult{Error: err.Error()}
	}
	return renderResult{Objects: run.objects}
}

// A rendering collects the objects of one set.
type rendering struct {
	spec      resourceSetSpec
	inputs    []inputSet
	functions template.FuncMap

	text    gotemplate.Output
	seen    map[manifest.ID]bool
	objects []renderedObject
}

// addAll renders the templates under a field.
func (r *rendering) addAll(field string, templates resourceTemplates) error {
	for i, resource := range templates.Resources {
		text, err := yaml.Marshal(resource)
		if err == nil {
			err = r.add(string(text))
		}
		if err != nil {
			return fmt.Errorf("%s.resources[%d] %w", field, i, err)
		}
	}
	if err := r.add(templates.ResourcesTemplate); err != nil {
		return fmt.Errorf("%s.resourcesTemplate %w", field, err)
	}
	return nil
}

// add renders a template for each input. Its error goes on from the template's name.
func (r *rendering) add(text string) error {
	var current input
	r.functions["inputs"] = func() input { return current }
	parsed, err := template.New(gotemplate.Name).Delims("<<", ">>").Option("missingkey=error").Funcs(r.functions).Parse(text)
	if err != nil {
		return templateError(err, nil)
	}
	for _, set := range r.inputs {
		current = set.values
		if err := parsed.Execute(&r.text, nil); err != nil {
			return templateError(err, current)
		}
		objects, err := manifest.Decode([]byte(r.text.Take()))
		if err != nil {
			return fmt.Errorf("gives no valid manifest: %w", err)
		}
		for _, o := range objects {
			r.keep(o, set.standIns)
		}
		if len(r.objects) > manifest.MaxObjects {
			return fmt.Errorf("fails: %w", manifest.ErrTooMany)
		}
	}
	return nil
}

// keep takes the first copy of each object that is not switched off.
func (r *rendering) keep(o *manifest.Object, standIns []string) {
	id := manifest.IDOf(o)
	if r.seen[id] || tellsOperator(o, "reconcile", "disabled") {
		return
	}
	r.seen[id] = true
	addMetadata(o, "labels", r.spec.CommonMetadata.Labels)
	addMetadata(o, "annotations", r.spec.CommonMetadata.Annotations)
	encoded, _ := o.MarshalJSON() // It was read from YAML.
	holdsID := slices.ContainsFunc(standIns, func(standIn string) bool { return bytes.Contains(encoded, []byte(standIn)) })
	r.objects = append(r.objects, renderedObject{Fields: o.Object, HoldsID: holdsID})
}

// addMetadata leaves a value that is no string in place, for the server to refuse.
func addMetadata(o *manifest.Object, field string, added map[string]string) {
	metadata := manifest.Map(o.Object, "metadata")
	if len(added) == 0 || metadata == nil {
		return
	}
	merged := map[string]any{}
	maps.Copy(merged, manifest.Map(metadata, field))
	for key, value := range added {
		merged[key] = value
	}
	metadata[field] = merged
}

func templateError(err error, values input) error {
	return errors.New("fails: " + gotemplate.Cause(err, values))
}

// setFunctions returns those that a set's templates may call. Sprig has all of slim-sprig's, and a few more.
func setFunctions() template.FuncMap {
	all := gotemplate.HermeticFunctions()
	all["slugify"] = slugify
	all["toYaml"] = gotemplate.ToYAML
	all["mustToYaml"] = gotemplate.ToYAML
	all["bool"] = func(value any) (bool, error) { return strconv.ParseBool(fmt.Sprint(value)) }
	return all
}

var (
	notInSlug = regexp.MustCompile(`[^a-z0-9_]+`)
	spelled   = strings.NewReplacer("&", "and", "@", "at", `"`, "", "'", "")
)

// slugify makes a text fit for the value of a label, and cuts a long one between words.
func slugify(text string) string {
	const longest = 63
	slug := strings.Trim(notInSlug.ReplaceAllString(spelled.Replace(strings.ToLower(text)), "-"), "-_")
	if len(slug) <= longest {
		return slug
	}
	if dash := strings.LastIndex(slug[:longest+1], "-"); dash >= 0 {
		return slug[:dash]
	}
	return slug[:longest]
}
