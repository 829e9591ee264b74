package discover

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/kustomize"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

// setVariables gives a Flux root the values that the repository holds. A Secret's are never taken,
// even where they are written in the clear: they would show in the objects that use them.
func (s *search) setVariables(ctx context.Context, root *Root) {
	build := root.Spec.Build
	if !build.Substitute {
		return
	}
	values, more := map[string]string{}, false
	for _, source := range build.VariablesFrom {
		var data map[string]any
		if source.Kind == manifest.ConfigMap.Kind {
			data = s.configMapData(ctx, root, manifest.ID{GroupKind: manifest.ConfigMap, Namespace: root.Deployer.GetNamespace(), Name: source.Name})
		}
		more = more || data == nil
		for name, value := range data {
			if text, _ := value.(string); secret.Encrypted(text) || strings.Contains(text, "${") {
				more = true
			} else {
				values[name] = text
			}
		}
	}
	for name, text := range build.Variables {
		// The parent that fills this one in had no value for it either.
		if values[name] = text; strings.Contains(text, "${") {
			more = true
			delete(values, name)
		}
	}
	for name, text := range values {
		values[name] = strings.ReplaceAll(text, "\n", "")
	}
	root.Variables, root.MoreVariables = values, more
}

// configMapData returns the data of a ConfigMap in a root's cluster, or nil if that is not known.
func (s *search) configMapData(ctx context.Context, user *Root, id manifest.ID) map[string]any {
	if data := dataOf(s.pools[user.home.Entry], id); data != nil {
		return data
	}
	files, loose := s.configMapFiles(id.Name)
	if len(files) == 0 {
		return nil
	}
	for _, holder := range s.found {
		if holder.home.Entry != user.home.Entry || holder.Deployer == nil {
			continue
		}
		if reads := s.reach(*holder); slices.ContainsFunc(files, func(file string) bool { return reads.files[file] }) {
			// Its own variables may come from this very ConfigMap, so only those written in it count.
			bare := *holder
			bare.Variables, bare.MoreVariables = maps.Clone(holder.Spec.Build.Variables), holder.Spec.Build.Substitute
			objects := s.objects(ctx, bare)
			if data := dataOf(objects, id); data != nil {
				s.pools[user.home.Entry] = append(s.pools[user.home.Entry], objects...)
				return data
			}
		}
	}
	// One that no root of the cluster deploys counts if it lies with the cluster's own files, or has no rival.
	var nearby, all []*manifest.Object
	for _, file := range files {
		if all = append(all, loose[file]...); strings.HasPrefix(file, user.home.Entry+"/") {
			nearby = append(nearby, loose[file]...)
		}
	}
	if data := dataOf(nearby, id); data != nil {
		return data
	}
	return dataOf(all, id)
}

// configMapFiles returns the files that hold or generate a ConfigMap of some name, and the ConfigMaps in them.
func (s *search) configMapFiles(name string) (files []string, objects map[string][]*manifest.Object) {
	objects = map[string][]*manifest.Object{}
	for _, file := range s.scan().configMaps {
		for _, o := range s.objectsMentioning(file, name) {
			if manifest.KindOf(o) == manifest.ConfigMap && o.GetName() == name {
				files, objects[file] = append(files, file), append(objects[file], o)
			}
		}
	}
	for _, dir := range s.folders() {
		if k := s.kustomization(dir); k != nil && slices.ContainsFunc(k.ConfigMapGenerator, func(g types.ConfigMapArgs) bool { return g.Name == name }) {
			files = append(files, kustomize.Find(s.fsys, dir))
		}
	}
	return files, objects
}

// dataOf returns the data of a ConfigMap among objects, or nil if there is none or they disagree.
func dataOf(objects []*manifest.Object, id manifest.ID) map[string]any {
	var data map[string]any
	for _, o := range objects {
		if found := manifest.IDOf(o); found.GroupKind != id.GroupKind || found.Name != id.Name ||
			found.Namespace != id.Namespace && found.Namespace != "" && id.Namespace != "" {
			continue
		}
		next := map[string]any{}
		if maps.Copy(next, manifest.Map(o.Object, "data")); data != nil && !reflect.DeepEqual(data, next) {
			return nil
		}
		data = next
	}
	return data
}
