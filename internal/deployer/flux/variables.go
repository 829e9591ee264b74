package flux

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

const substituteKey = kustomizeGroup + "/substitute"

// findVariables returns the values that the repository holds. A Secret's are never taken, even where they are
// written in the clear: they would show in the objects that use them.
func findVariables(ctx context.Context, env deployer.Environment, o *manifest.Object, p *kustomizev1.PostBuild) (*deployer.Substitution, error) {
	if p == nil {
		return nil, nil
	}
	always := p.SubstituteStrategy == kustomizev1.SubstituteStrategyAlways
	s := &deployer.Substitution{Variables: map[string]string{}, Always: always, Disable: substituteKey}
	for _, from := range p.SubstituteFrom {
		id := manifest.ID{GroupKind: schema.GroupKind{Kind: from.Kind}, Namespace: o.GetNamespace(), Name: from.Name}
		source, err := env.Find(ctx, id)
		missing := errors.Is(err, deployer.ErrMissing)
		switch {
		case missing && from.Optional:
			continue
		case missing:
			return s, fmt.Errorf("%s, which postBuild.substituteFrom names, does not exist", id)
		case err != nil || isUnfilledCopy(source.Object):
			s.More = true
			continue
		}
		values := map[string]any{}
		maps.Copy(values, manifest.Map(source.Object.Object, "data"))
		maps.Copy(values, manifest.Map(source.Object.Object, "stringData"))
		// A Secret is often filled in the cluster, so only an encrypted one is taken to list all its keys.
		isSecret := id.GroupKind == manifest.Secret
		s.More = s.More || isSecret && !isEncryptedSecret(source.Object)
		err = addVariables(s, values, isSecret)
		if err != nil {
			return s, fmt.Errorf("%s: %w", id, err)
		}
	}
	// A number counts too, although Flux's type holds only texts.
	err := addVariables(s, manifest.Map(o.Object, "spec", "postBuild", "substitute"), false)
	if err != nil {
		return s, fmt.Errorf("postBuild.substitute: %w", err)
	}
	return s, nil
}

// addVariables lets values override the earlier ones. One that is unknown overrides them too.
func addVariables(s *deployer.Substitution, values map[string]any, isSecret bool) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text := ""
		if values[name] != nil {
			text = fmt.Sprint(values[name])
		}
		switch valid := manifest.VariableName.MatchString(name); {
		case !valid && isSecret:
			// A slip in a Secret's file can turn a value into a key.
			return errors.New("one of its keys is no valid name for a variable, so Flux substitutes nothing")
		case !valid && !manifest.HasVariable(name):
			return fmt.Errorf("%q is no valid name for a variable, so Flux substitutes nothing", name)
		case !valid:
			s.More = true
		case isSecret || secret.Encrypted(text) || manifest.HasVariable(text):
			s.Unknown = append(s.Unknown, name)
			delete(s.Variables, name)
		default:
			s.Variables[name] = text
		}
	}
	return nil
}
