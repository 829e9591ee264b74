package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A releaseReader completes the releases of a helmfile that has been loaded.
type releaseReader struct {
	state     *state
	files     *fileReader
	templates *renderer
}

// read completes an entry of releases, and reports whether its condition holds.
func (rr releaseReader) read(written settings) (entry, bool) {
	s := rr.state
	start := len(rr.files.opened)
	own, err := s.inherited(written, nil)
	own = layerMap(s.Defaults, own)
	installed := takeUnknownInstalled(own)
	text := own.text()
	identity := spec{Name: own.scalar("name"), Namespace: own.scalar("namespace"), KubeContext: own.scalar("kubeContext")}
	e := entry{release: s.identify(identity)}
	isSelected := true
	if err == nil {
		isSelected, err = rr.complete(text, &e)
	}
	if installed != "" && err == nil && e.Source.Chart != nil {
		e.MayBeAbsent = true
		e.Source.Chart.Computed = append(e.Source.Chart.Computed, installed)
		e.Source.Chart.MoreValues = cmp.Or(e.Source.Chart.MoreValues, "the environment, which may also switch it off")
	}
	e.Consulted = slices.Clone(rr.files.opened[start:])
	e.Inputs = slices.Concat(e.Consulted, pathsIn(path.Dir(s.file), text))
	e.Digest = digest(text, installed, e.Source)
	if err != nil {
		e.Unknown, e.Broken = err.Error(), isSyntaxError(err)
		chartRepository, _, _ := strings.Cut(own.scalar("chart"), "/")
		e.Digest = digest(e.Digest, s.repository(chartRepository), s.Namespace, s.KubeContext, s.kubeContext, s.LockFile)
		// A template that was not rendered to its end may read any value, and any file that it names.
		if strings.Contains(text, "{{") || strings.Contains(text, ".gotmpl") || own.scalar("condition") != "" {
			e.Digest = digest(e.Digest, s.values())
			e.Inputs = slices.Concat(e.Inputs, mentioned(rr.files.fsys, slices.DeleteFunc(slices.Clone(e.Inputs), func(name string) bool {
				return !isTemplate(name)
			})...))
		}
	}
	return e, isSelected
}

// identify returns a release with only its name and its place.
func (s *state) identify(r spec) release {
	shown := func(text string) string { return markerText.ReplaceAllString(text, "unknown") }
	return release{
		File:        s.file,
		Name:        shown(cmp.Or(r.Name, "unnamed")),
		Namespace:   shown(cmp.Or(s.Namespace, r.Namespace, defaultNamespace)),
		KubeContext: shown(cmp.Or(s.KubeContext, s.kubeContext, r.KubeContext)),
	}
}

// complete fills in as much of an entry as it can.
func (rr releaseReader) complete(text string, e *entry) (isSelected bool, err error) {
	s := rr.state
	var r spec
	if yaml.Unmarshal([]byte(text), &r) != nil {
		return true, cmp.Or(unknownIn(text), errors.New("one of its settings has the wrong type"))
	}
	if r.Condition != "" {
		enabled, isSet := manifest.Field(s.values(), strings.Split(r.Condition, ".")...).(bool)
		if !isSet {
			return true, errors.New("its condition is not known to be true or false")
		}
		if !enabled {
			return false, nil
		}
	}
	// A kubeContext from the environment only says where it goes.
	r.KubeContext = markerText.ReplaceAllString(r.KubeContext, "unknown")
	r.Namespace = cmp.Or(s.Namespace, r.Namespace)
	e.Uninstalled = r.Installed != nil && !*r.Installed && r.InstalledTemplate == ""
	if err := unknownIn(r.Name + r.Namespace); err != nil {
		return true, err
	}
	// A placeholder can stand for a value, and for no other setting.
	rest := r
	rest.Values, rest.Set, rest.SetString, rest.Hooks = nil, nil, nil, nil
	if err := unknownIn(fmt.Sprint(rest)); err != nil && !e.Uninstalled {
		return true, err
	}
	for _, field := range []*string{&r.Name, &r.Namespace, &r.Chart, &r.Version, &r.InstalledTemplate} {
		if *field, err = rr.renderFor(r, s.file, *field); err != nil {
			return true, err
		}
	}
	uninstalled := e.Uninstalled || strings.TrimSpace(r.InstalledTemplate) == "false"
	e.release = s.identify(r)
	e.Uninstalled = uninstalled
	if uninstalled {
		return true, nil
	}
	if len(r.Other) > 0 {
		return true, fmt.Errorf("its helmfile gives it %s, which diffbot does not build", slices.Sorted(maps.Keys(r.Other))[0])
	}
	e.CreatesNamespace = r.CreateNamespace == nil || *r.CreateNamespace
	e.TakesOwnership, e.Force = r.TakeOwnership, r.Force
	if e.Source, err = rr.chartSource(r); err != nil {
		return true, err
	}
	e.Source.Format = deployer.FormatChart
	e.Source.Chart = &deployer.Chart{
		Release:     e.Name,
		Namespace:   e.Namespace,
		KubeVersion: cmp.Or(r.KubeVersion, s.KubeVersion),
		APIVersions: layerList(s.APIVersions, r.APIVersions, false),
		SkipCRDs:    r.SkipCRDs,
		SkipSchema:  r.SkipSchemaValidation,
		Installed:   true,
		Upgrade:     deployer.Upgrade{SkipCRDs: r.SkipCRDs, SkipSchema: r.SkipSchemaValidation, ReuseValues: r.ReuseValues},
	}
	err = cmp.Or(rr.addLayers(r, e.Source.Chart), rr.addPrepareHooks(r.Hooks, e.Source))
	return true, cmp.Or(err, unknownIn(fmt.Sprint(s.KubeVersion, s.APIVersions)))
}

// renderFor renders a template of one release, which lies in a file. A text with a marker comes with an error.
func (rr releaseReader) renderFor(r spec, file, text string) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	in := rr.templates.scope(rr.state, file)
	in.inRelease = true
	in.data["Release"] = map[string]any{
		"Name": r.Name, "Namespace": r.Namespace, "Chart": r.Chart, "KubeContext": r.KubeContext, "Labels": layerMap(rr.state.CommonLabels, r.Labels),
	}
	if err := unknownIn(fmt.Sprint(rr.state.CommonLabels)); err != nil && strings.Contains(text, "Labels") {
		return "", err
	}
	rendered, err := rr.templates.render(in, text)
	quotesTemplatedSetting := strings.Contains(rendered, "{{") && strings.Contains(rendered, ".Release.")
	if err == nil && quotesTemplatedSetting && !isTemplate(file) {
		rendered, err = rr.templates.render(in, rendered)
	}
	return rendered, cmp.Or(err, unknownIn(rendered))
}
