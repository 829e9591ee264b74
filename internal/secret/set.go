package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/once"
)

// A Set holds the secret values of a whole report, so that each is hidden wherever else it turns up.
// The zero value is empty, and it is safe for concurrent use.
//
// It leaves out what could be there by chance: short values, and the names of objects and namespaces.
// To hide those would riddle the report, and the gaps would give the value away.
type Set struct {
	mu     sync.RWMutex
	values matcher
	names  map[string]bool
	// added holds the values that Add is done with. Most come again with each version of their object.
	added sync.Map
	// byForm spares searching a long text once to learn from it and again to hide it.
	byForm once.Map[string, []span]
	// decrypted holds the values that are hidden however short they are. One with no key counts under any.
	decrypted map[Setting]bool
	// decryptedParts finds those with no key inside a text.
	decryptedParts matcher
	private        Private
}

// Learn adds the secret values of an object, and of the fields that extra selects. It leaves the object as it is.
func (s *Set) Learn(fields map[string]any, extra []field.Path) {
	if isCRD(fields) && len(extra) == 0 {
		return
	}
	copied, _ := clone(fields).(map[string]any)
	Unwrap(copied)
	(&Masker{own: s, byForm: formFinder{shared: &s.byForm}}).learnFrom(copied, extra)
}

// Add adds a secret value. If that is a document or is in base64, it adds the values inside too.
func (s *Set) Add(value string) {
	if _, isKnown := s.added.Load(value); isKnown {
		return
	}
	defer s.added.Store(value, true)
	for _, text := range withDecoded(value) {
		for _, found := range findInText(text, inObject) {
			s.addCredential(text[found.start:found.end])
		}
		isDocument := strings.Contains(strings.TrimSpace(text), "\n") || strings.HasPrefix(text, "{")
		for _, part := range innerValues(text) {
			// A document's passwords were found by their names. Its hosts, paths and names recur in other objects.
			isSetting := isDocument && readable.MatchString(part) && !strings.Contains(part, "://")
			isPlain := constant.MatchString(part) || plainURL.MatchString(part) || plainPath.MatchString(part)
			if !isSetting && !isPlain {
				s.addCredential(part)
			}
		}
	}
}

// Masker returns a masker for one object, which also hides the values of the set.
func (s *Set) Masker() *Masker { return &Masker{report: s, byForm: formFinder{shared: &s.byForm}} }

// Scrub is the package's [Scrub], and also removes the values of the set.
func (s *Set) Scrub(message string) string {
	return replace(message, findSecrets(message, inMessage, s))
}

// FoundIn reports whether a text holds a value of the set.
func (s *Set) FoundIn(text string) bool { return len(find(text, s)) > 0 }

// addCredential adds each line of a value in the spellings that a template or a message may give it.
func (s *Set) addCredential(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range innerLines(strings.TrimSpace(value)) {
		if !distinctive(line) {
			continue
		}
		quoted := strconv.Quote(line)
		inJSON, _ := json.Marshal(line)
		encoded := base64.StdEncoding.EncodeToString([]byte(line))
		unescaped, _ := url.PathUnescape(line)
		spellings := []string{line, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]), encoded, url.QueryEscape(line)}
		if distinctive(unescaped) {
			spellings = append(spellings, unescaped)
		}
		for _, spelling := range slices.Compact(spellings) {
			s.values.add(spelling)
		}
	}
}

func (s *Set) addNames(fields map[string]any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[string]bool{}
	}
	metadata, _ := fields["metadata"].(map[string]any)
	for _, key := range []string{"name", "namespace"} {
		if name, ok := metadata[key].(string); ok {
			s.names[name] = true
		}
	}
}

// find looks for the values of some sets, of which any may be nil. A name in one of them is no secret in any.
func find(text string, sets ...*Set) []span {
	var spans []span
	sets = slices.DeleteFunc(slices.Clone(sets), func(s *Set) bool { return s == nil })
	for _, s := range sets {
		s.mu.RLock()
		spans = append(spans, s.values.find(text)...)
		spans = append(spans, s.private.find(text)...)
		s.mu.RUnlock()
	}
	for _, s := range sets {
		s.mu.RLock()
		spans = slices.DeleteFunc(spans, func(found span) bool { return s.names[text[found.start:found.end]] })
		s.mu.RUnlock()
	}
	return spans
}

const (
	shortestDistinctive = 8
	shortestPlainWord   = 12
)

// distinctive reports whether a value is too long, or mixes too many kinds of character, to recur by chance.
func distinctive(value string) bool {
	if len(value) < shortestDistinctive || !strings.ContainsFunc(value, isWordRune) {
		return false
	}
	if len(value) >= shortestPlainWord {
		return true
	}
	onlyOf := func(is func(rune) bool) bool { return strings.TrimFunc(value, is) == "" }
	return !objectName.MatchString(value) && !onlyOf(unicode.IsUpper) && !onlyOf(unicode.IsDigit)
}

func withDecoded(value string) []string {
	decoded, err := base64.StdEncoding.DecodeString(value)
	if err != nil || !utf8.Valid(decoded) {
		return []string{value}
	}
	return []string{value, string(decoded)}
}

var (
	// constant matches the words of an API, such as IfNotPresent and kubernetes.io/tls.
	constant = regexp.MustCompile(`^(?:[A-Z][a-z]{1,11}){1,3}[A-Z]{0,3}$|^[a-z.]*(?:kubernetes|k8s)\.io/[\w./-]+$`)
	// plainURL matches the address of a server or a repository, which has no room for a token.
	plainURL  = regexp.MustCompile(`^(?:https?|oci|ssh)://(?:git@)?[a-z\d.-]+(?::\d+)?(?:[-._/]` + nameWord + `)*/?$`)
	plainPath = regexp.MustCompile(`^(?:/` + nameWord + `(?:[-._]` + nameWord + `)*)+/?$`)
	// settingLine matches a line of YAML, JSON, INI or an env file, up to its value.
	settingLine = regexp.MustCompile(`^(?:- +|export +)?["']?([\w./-]+)["']?(?::\s+|:$|\s*=\s*)`)
	// publicKeys hold what a document says about itself.
	publicKeys = []string{"apiVersion", "kind", "type", "image", "repository", "registry", "tag", "digest"}
)

// innerValues returns a value itself, and those that it holds if it is a document. The rest of a
// document, such as its keys, is found in many others.
func innerValues(text string) []string {
	text = strings.TrimSpace(text)
	var values []string
	var document any
	if strings.HasPrefix(text, "{") && yaml.Unmarshal([]byte(text), &document) == nil {
		eachLeaf(document, "", func(key string, leaf any) {
			if !slices.Contains(publicKeys, key) {
				values = append(values, innerLines(fmt.Sprint(leaf))...)
			}
		})
		return values
	}
	return innerLines(text)
}

func innerLines(text string) []string {
	var values []string
	if !strings.Contains(text, "\n") {
		if !strings.ContainsAny(text, ":=") {
			return []string{text}
		}
		values = append(values, text)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		setting := settingLine.FindStringSubmatch(line)
		switch {
		case setting != nil && slices.Contains(publicKeys, setting[1]):
		case setting != nil && strings.Trim(line[len(setting[0]):], "=") != "":
			values = append(values, strings.Trim(line[len(setting[0]):], `"',`))
		case !strings.HasSuffix(line, ":"):
			word := strings.Trim(strings.TrimPrefix(line, "- "), `"',`)
			markup := strings.IndexAny(word, "[<#{") == 0 || strings.HasPrefix(word, "-----")
			if word != "" && !markup && !strings.ContainsAny(word, " \t") {
				values = append(values, word)
			}
		}
	}
	return values
}

func eachLeaf(value any, key string, visit func(key string, leaf any)) {
	switch value := value.(type) {
	case nil, token, partial:
	case []any:
		for _, item := range value {
			eachLeaf(item, key, visit)
		}
	case map[string]any:
		for key, item := range value {
			eachLeaf(item, key, visit)
		}
	default:
		visit(key, value)
	}
}
