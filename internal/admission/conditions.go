package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kyverno/kyverno/ext/wildcard"
	"github.com/kyverno/kyverno/pkg/engine/operator"
	"k8s.io/apimachinery/pkg/api/resource"
)

var errComparison = errors.New("diffbot does not make this comparison")

type condition struct {
	Key, Value any
	Operator   string
}

// holds evaluates preconditions or those of a deny, in Kyverno's order. None at all hold.
func (s scope) holds(written any) (bool, error) {
	var conditions struct{ Any, All []condition }
	if _, isList := written.([]any); isList {
		written = map[string]any{"all": written}
	}
	if decode(written, &conditions) != nil {
		return false, errExpression
	}
	oneHolds := conditions.Any == nil
	for i := 0; !oneHolds && i < len(conditions.Any); i++ {
		var err error
		if oneHolds, err = s.evaluate(conditions.Any[i]); err != nil {
			return false, err
		}
	}
	for _, c := range conditions.All {
		if holds, err := s.evaluate(c); err != nil || !holds {
			return false, err
		}
	}
	return oneHolds, nil
}

func (s scope) evaluate(c condition) (bool, error) {
	key, keyErr := s.substitute(c.Key)
	value, valueErr := s.substitute(c.Value)
	// Of nothing, Kyverno says neither that it is equal nor that it is not.
	if err := cmp.Or(keyErr, valueErr); err != nil || key == nil {
		return false, err
	}
	switch name := strings.ToLower(c.Operator); name {
	case "equal", "equals":
		return equals(key, value)
	case "notequal", "notequals":
		same, err := equals(key, value)
		return !same, err
	case "anyin", "allin", "anynotin", "allnotin", "in", "notin":
		return isIn(name, key, value)
	case "greaterthan", "greaterthanorequals", "lessthan", "lessthanorequals":
		order, err := compare(key, value)
		if order == 0 {
			return strings.HasSuffix(name, "orequals"), err
		}
		return order > 0 == strings.HasPrefix(name, "greater"), err
	}
	return false, errComparison
}

func equals(key, value any) (bool, error) {
	keyText, keyIsText := key.(string)
	valueText, valueIsText := value.(string)
	if number, isNumber := key.(float64); isNumber && valueIsText {
		parsed, err := strconv.ParseFloat(valueText, 64)
		return err == nil && parsed == number, nil
	}
	switch {
	case !keyIsText:
		return reflect.DeepEqual(key, value), nil
	case isDuration(key) || isDuration(value) || isQuantity(key) && valueIsText:
		order, err := compare(key, value)
		if err != nil && isDuration(key) && !isQuantity(key) && valueIsText && !isQuantity(value) {
			return wildcard.Match(valueText, keyText), nil
		}
		return err == nil && order == 0, mixesUnits(key, value)
	}
	return valueIsText && wildcard.Match(valueText, keyText), nil
}

// mixesUnits refuses a duration beside a number, which Kyverno reads as seconds in some cases.
func mixesUnits(key, value any) error {
	_, keyIsNumber := key.(float64)
	_, valueIsNumber := value.(float64)
	if isDuration(key) && valueIsNumber || isDuration(value) && keyIsNumber {
		return errComparison
	}
	return nil
}

func isDuration(value any) bool {
	text, _ := value.(string)
	_, err := time.ParseDuration(text)
	return err == nil && text != "0"
}

func isQuantity(value any) bool {
	text, _ := value.(string)
	_, err := resource.ParseQuantity(text)
	return err == nil
}

// compare orders two durations, quantities or numbers.
func compare(key, value any) (int, error) {
	a, b := asText(key), asText(value)
	switch {
	case isDuration(key) && isDuration(value):
		first, _ := time.ParseDuration(a)
		second, _ := time.ParseDuration(b)
		return cmp.Compare(first, second), nil
	case isQuantity(key) && isQuantity(value):
		first := resource.MustParse(a)
		return first.Cmp(resource.MustParse(b)), nil
	}
	first, firstErr := strconv.ParseFloat(a, 64)
	second, secondErr := strconv.ParseFloat(b, 64)
	if firstErr != nil || secondErr != nil {
		return 0, errComparison
	}
	return cmp.Compare(first, second), nil
}

// isIn takes a single key or value for a list of one. In a list, either side may hold wildcards.
func isIn(name string, key, value any) (bool, error) {
	keys, isKeyList := texts(key)
	values, isValueList := texts(value)
	text, isText := value.(string)
	isPlainText := isText && !json.Valid([]byte(text)) && operator.GetOperatorFromStringPattern(text) != operator.InRange
	_, isKeyMap := key.(map[string]any)
	isDeprecated := name == "in" || name == "notin"
	if !isValueList && !isPlainText || isKeyMap || isDeprecated && (isKeyList || !isValueList) {
		return false, errComparison
	}
	isListed := func(key string) bool {
		return slices.ContainsFunc(values, func(value string) bool {
			return wildcard.Match(value, key) || (isKeyList || isValueList) && wildcard.Match(key, value)
		})
	}
	someListed := slices.ContainsFunc(keys, isListed)
	someUnlisted := slices.ContainsFunc(keys, func(key string) bool { return !isListed(key) })
	return map[string]bool{
		"anyin": someListed, "allnotin": !someListed, "in": someListed,
		"anynotin": someUnlisted, "allin": !someUnlisted, "notin": someUnlisted,
	}[name], nil
}

func texts(value any) (all []string, isList bool) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		all = append(all, asText(item))
	}
	return all, isList
}
