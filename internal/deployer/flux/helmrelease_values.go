package flux

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render/helm"
)

type valuesRef = meta.ValuesReference

// referencedValues is what a HelmRelease's valuesFrom stands for.
type referencedValues struct {
	found []valuesText
	// unknown names the objects that hold values of which not even the keys are known.
	unknown []string
	// encrypted are the texts of those among them that SOPS encrypted as a whole.
	encrypted []string
	variables []string
}

// A valuesText is the content of the key that a reference names.
type valuesText struct {
	Ref  valuesRef
	Text string
}

func (v valuesText) String() string {
	return fmt.Sprintf("the key %s of %s %s", v.Ref.GetValuesKey(), v.Ref.Kind, v.Ref.Name)
}

// findValues looks up valuesFrom. An error is a clause that says why the release cannot be rendered.
func (r release) findValues(ctx context.Context, env deployer.Environment) (referencedValues, error) {
	var values referencedValues
	for _, ref := range r.Spec.ValuesFrom {
		id := manifest.ID{GroupKind: schema.GroupKind{Kind: ref.Kind}, Namespace: r.Namespace, Name: ref.Name}
		source, err := env.Find(ctx, id)
		missing := errors.Is(err, deployer.ErrMissing)
		switch {
		case missing && ref.Optional:
			continue
		case missing:
			return values, fmt.Errorf("%s, which its valuesFrom names, does not exist", id)
		case err != nil:
			values.addUnknown(ref, id)
			continue
		}
		text, found := manifest.DataValue(source.Object, ref.GetValuesKey())
		isEncrypted := secret.IsCiphertext(text)
		switch {
		case !found && isFilledElsewhere(source.Object):
			values.addUnknown(ref, id)
		case !found && ref.Optional:
		case !found:
			return values, fmt.Errorf("%s, which its valuesFrom names, has no key %s", id, ref.GetValuesKey())
		case ref.TargetPath == "" && (isEncrypted || strings.HasPrefix(text, "${")):
			values.addUnknown(ref, id)
			values.encrypted = append(values.encrypted, text)
		default:
			ref.Literal = ref.Literal || isEncrypted
			values.found = append(values.found, valuesText{ref, text})
			values.variables = append(values.variables, source.Variables...)
		}
	}
	return values, nil
}

func (v *referencedValues) addUnknown(ref valuesRef, id manifest.ID) {
	if ref.TargetPath != "" {
		v.found = append(v.found, valuesText{ref, deployer.UnknownValue})
	} else if !slices.Contains(v.unknown, id.String()) {
		v.unknown = append(v.unknown, id.String())
	}
}

// isFilledElsewhere reports whether a Secret or a ConfigMap has no data, as one that a controller copies into.
func isFilledElsewhere(o *manifest.Object) bool {
	return len(manifest.Map(o.Object, "data"))+len(manifest.Map(o.Object, "stringData")) == 0
}

// mergeInto gives a chart its values. It changes inline.
func (v referencedValues) mergeInto(ctx context.Context, chart *deployer.Chart, inline map[string]any) error {
	var secrets []map[string]any
	for _, text := range v.found {
		if err := manifest.CheckAliases([]byte(text.Text)); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
		// Flux's errors quote values, so each text is first tried alone, to be named instead.
		own, err := mergeValues(ctx, nil, text)
		switch {
		case err != nil && text.Ref.TargetPath == "":
			return fmt.Errorf("%s is not a YAML map", text)
		case err != nil:
			return fmt.Errorf("%s cannot be set at %s; for a value with a comma, set literal: true", text, text.Ref.TargetPath)
		case text.Ref.Kind == manifest.Secret.Kind && text.Text != deployer.UnknownValue:
			if text.Ref.TargetPath == "" {
				own = helm.ReplaceValues(own, withoutPublic)
			}
			secrets = append(secrets, own)
		}
	}
	merged, err := mergeValues(ctx, inline, v.found...)
	if err != nil {
		return errors.New("a targetPath in its valuesFrom leads through a value of another type")
	}
	chart.SecretValues = helm.FindValues(merged, func(at deployer.ValuePath, value any) bool {
		return value != nil && slices.ContainsFunc(secrets, func(own map[string]any) bool {
			hidden, _ := helm.ValueAt(own, at)
			return hidden == value
		})
	})
	chart.MoreValues = strings.Join(v.unknown, " and ")
	chart.Unreadable = v.encrypted
	encoded, err := json.Marshal(helm.ReplaceValues(merged, withExponent))
	chart.Values = []deployer.Values{{JSON: string(encoded)}}
	return err
}

// withoutPublic drops the settings, such as the image, that are in a Secret only because the whole values file is.
func withoutPublic(at deployer.ValuePath, value any) any {
	if secret.PublicSetting(at) {
		return nil
	}
	return value
}

// withExponent keeps a whole number from a file apart from one from a targetPath, since templates print them differently.
func withExponent(_ deployer.ValuePath, value any) any {
	if number, ok := value.(float64); ok {
		return json.Number(strconv.FormatFloat(number, 'e', -1, 64))
	}
	return value
}

// mergeValues has Flux's own code merge, in which a targetPath beats only some of the inline values.
func mergeValues(ctx context.Context, inline map[string]any, texts ...valuesText) (map[string]any, error) {
	store := valuesStore{data: map[string]string{}}
	refs := make([]valuesRef, len(texts))
	for i, text := range texts {
		key := strconv.Itoa(i)
		store.data[key] = text.Text
		refs[i] = valuesRef{Kind: manifest.ConfigMap.Kind, ValuesKey: key, TargetPath: text.Ref.TargetPath, Literal: text.Ref.Literal}
	}
	return chartutil.ChartValuesFromReferences(ctx, logr.Discard(), store, "", inline, refs...)
}

// A valuesStore serves one ConfigMap with all the texts. chartutil calls no other method.
type valuesStore struct {
	client.Client
	data map[string]string
}

func (s valuesStore) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(*corev1.ConfigMap).Data = s.data
	return nil
}
