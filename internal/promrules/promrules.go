// Package promrules checks alerting and recording rules with Prometheus' own parser. It passes over what that parser
// cannot check: unknown variables, queries of logs, and the fields that other rulers add.
package promrules

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A File is a set of rule groups, which a ruler loads as a whole or not at all.
type File struct {
	Fields map[string]any
	// IsResource means that it is the spec of a PrometheusRule, whose unknown fields never reach Prometheus.
	IsResource bool
	// ForLoki means that its queries are LogQL.
	ForLoki bool
}

// A Level says which rulers refuse a file.
type Level int

// The levels, mildest first.
const (
	Valid             Level = iota
	NeedsVersion            // it has UTF-8 names, or functions that only Prometheus 2 or Thanos has
	NeedsFeature            // it has PromQL that a feature flag turns on
	Invalid                 // no Prometheus loads it, though VictoriaMetrics may
	InvalidEverywhere       // a query is not even MetricsQL
)

// Covers reports whether Prometheus refuses a file at this level wherever it refuses one at another.
func (l Level) Covers(other Level) bool { return l >= Invalid || l == other }

// A Problem is why a file is refused. Text names the rule, and quotes no value of it.
type Problem struct {
	Level Level
	Text  string
}

// maxResourceSize is the limit of prometheus-operator: half of what a ConfigMap holds.
const maxResourceSize = 512 << 10

var (
	allFeatures = parser.Options{
		EnableExperimentalFunctions:  true,
		ExperimentalDurationExpr:     true,
		EnableExtendedRangeSelectors: true,
		EnableBinopFillModifiers:     true,
	}
	// standIns replaces the functions of Prometheus 2 and of Thanos by ones with the same arguments.
	standIns = strings.NewReplacer("holt_winters(", "double_exponential_smoothing(", "xrate(", "rate(", "xincrease(", "increase(", "xdelta(", "delta(")
	// beyondMetricsQL matches the errors that no extension of PromQL explains.
	beyondMetricsQL = regexp.MustCompile(`unclosed left parenthesis|unexpected right parenthesis|unterminated quoted string|inside braces: '~'`)
)

// Check returns the file's gravest problem, or the zero value.
func (f *File) Check() Problem {
	encoded, err := yaml.Marshal(f.checkable())
	if err != nil {
		return Problem{}
	}
	if f.IsResource && len(encoded) > maxResourceSize {
		return Problem{Invalid, "their size, which is over the operator's limit of 512 KiB"}
	}
	content := string(encoded)
	// These are the defaults of the operator's webhook.
	byDefault := f.parse(content, model.LegacyValidation, parser.Options{})
	if len(byDefault) == 0 {
		return Problem{}
	}
	if always := f.parse(standIns.Replace(content), model.UTF8Validation, allFeatures); len(always) > 0 {
		if i := slices.IndexFunc(always, beyondMetricsQL.MatchString); i >= 0 {
			return Problem{InvalidEverywhere, always[i]}
		}
		return Problem{Invalid, always[0]}
	}
	if withFeatures := f.parse(content, model.LegacyValidation, allFeatures); len(withFeatures) > 0 {
		return Problem{NeedsVersion, withFeatures[0]}
	}
	return Problem{NeedsFeature, byDefault[0]}
}

// parse returns the errors sorted, as the parser finds some in the order of a map.
func (f *File) parse(content string, names model.ValidationScheme, options parser.Options) []string {
	_, errs := rulefmt.Parse([]byte(content), f.IsResource, names, parser.NewParser(options), slog.New(slog.DiscardHandler))
	var texts []string
	for _, err := range errs {
		texts = append(texts, describe(err))
	}
	slices.Sort(texts)
	return texts
}

var (
	// noise holds positions, which are those of the file as it was encoded again, and the parser's own prefixes.
	noise = regexp.MustCompile(`\b\d+:\d+: |line \d+: |yaml: unmarshal errors:\s+|could not parse expression: |parse error: | in type rulefmt\.\w+|template: __alert_.*?:\d+: `)
	// quotation matches quoted text, with the word before it if that shows it to be a name and no value.
	quotation = regexp.MustCompile(`((?:name|name:|function|variable|annotation|label) "[\w$ .-]*")|"(?:[^"\\]|\\.)*"|` + "(?s:`.*`)")
)

func describe(err error) string {
	subject := "this"
	if inRule, found := errors.AsType[*rulefmt.Error](err); found {
		subject = fmt.Sprintf("rule %d of group %s", inRule.Rule, inRule.Group)
		if inRule.RuleName != "" {
			subject = "the rule " + inRule.RuleName
		}
		err = &inRule.Err
	}
	text := quotation.ReplaceAllStringFunc(err.Error(), func(match string) string {
		if match[0] == '"' || match[0] == '`' {
			return "…"
		}
		return match
	})
	text, _, _ = strings.Cut(noise.ReplaceAllString(text, ""), "\n")
	return subject + ": " + text
}

// The fields that Thanos, Mimir, Loki and VictoriaMetrics add.
var (
	otherFileFields  = []string{"namespace"}
	otherGroupFields = []string{
		"partial_response_strategy", "source_tenants", "evaluation_delay", "align_evaluation_time_on_interval", "remote_write",
		"type", "concurrency", "params", "headers", "notifier_headers", "tenant", "debug", "eval_offset", "eval_delay", "eval_alignment",
	}
	otherRuleFields = []string{"debug", "update_entries_limit"}
)

// logQL matches a stream selector that a filter or a parser follows, and the functions that count bytes.
var logQL = regexp.MustCompile(`\}\s*(?:\[\w+\]\s*)?(?:\|[=~>\s\w]|![~>]|!=\s*["` + "`" + `])|\bbytes_(?:rate|over_time)\s*\(`)

// checkable returns a copy of the fields in which all that cannot be checked is valid.
func (f *File) checkable() map[string]any {
	fields := runtime.DeepCopyJSON(f.Fields)
	dropUnknown(fields, otherFileFields)
	for i, group := range manifest.Maps(fields, "groups") {
		// VictoriaMetrics names a group's query language in its type.
		language := manifest.String(group, "type")
		isPromQL := !f.ForLoki && (language == "" || language == "prometheus")
		if hasVariable(group["name"]) {
			group["name"] = fmt.Sprint("number ", i+1)
		}
		dropUnknown(group, otherGroupFields)
		for _, rule := range manifest.Maps(group, "rules") {
			if !isPromQL || hasVariable(rule["expr"]) || logQL.MatchString(manifest.String(rule, "expr")) {
				rule["expr"] = "0"
			}
			for _, key := range []string{"alert", "record"} {
				if hasVariable(rule[key]) {
					rule[key] = "unknown"
				}
			}
			dropUnknown(rule, otherRuleFields)
		}
	}
	return fields
}

// dropUnknown removes some keys, the fields, labels and annotations that hold a variable, and empty fields,
// since the operator leaves out an empty duration.
func dropUnknown(fields map[string]any, keys []string) {
	isUnknown := func(key string, value any) bool { return hasVariable(key) || hasVariable(value) || value == "" }
	maps.DeleteFunc(fields, func(key string, value any) bool { return slices.Contains(keys, key) || isUnknown(key, value) })
	maps.DeleteFunc(manifest.Map(fields, "labels"), isUnknown)
	maps.DeleteFunc(manifest.Map(fields, "annotations"), isUnknown)
}

// hasVariable is false of the ${1} that label_replace takes.
func hasVariable(value any) bool {
	text, _ := value.(string)
	return manifest.Variable.MatchString(text)
}
