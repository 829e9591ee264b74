package secret

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Scrub removes from a message or a log line what is secret by its form: passwords in URLs,
// private keys, and values as in --password=x, token=x and "password": "x".
func Scrub(message string) string {
	return replace(message, findSecrets(message, inMessage))
}

func replace(text string, spans []span) string {
	around, _ := cut(text, spans)
	return strings.Join(around, Hidden)
}

// Learn adds a value to scrub, with the spellings in which a message may quote it.
func (m *Masker) Learn(value string) {
	m.own = cmp.Or(m.own, &Set{})
	m.own.Add(value)
	m.quoted.addQuoted(value)
}

// addQuoted adds each spelling in which a message may quote a value.
func (m *matcher) addQuoted(value string) {
	for _, spelling := range append(withDecoded(value), base64.StdEncoding.EncodeToString([]byte(value))) {
		for line := range strings.Lines(spelling) {
			line = strings.TrimSpace(line)
			if strings.ContainsFunc(line, isWordRune) {
				m.add(line)
				if quoted := strconv.Quote(line); len(quoted) > len(line)+2 {
					m.add(quoted[1 : len(quoted)-1])
				}
			}
		}
	}
}

// Scrub is the package's [Scrub], and also removes every value that the masker has hidden or learned.
func (m *Masker) Scrub(message string) string {
	return replace(message, append(m.quoted.find(message), findSecrets(message, inMessage, m.own, m.report)...))
}

// ScrubKeys removes from a field path the keys that were hidden.
func (m *Masker) ScrubKeys(path string) string {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(m.badKeys), longestFirst) {
		if key != "" {
			path = strings.ReplaceAll(path, key, Hidden)
		}
	}
	return replace(path, find(path, m.report))
}

var (
	backquoted = regexp.MustCompile("(?s)`.*`")
	anchorName = regexp.MustCompile(`anchor '.*'`)
	dumpStart  = regexp.MustCompile(`\n|\\n|&?[\w.]*\{|map\[|\[\]interface|\[patch:| for value | node contents`)
)

// DropDumps cuts a parser's or kustomize's message where it starts to quote its input.
func DropDumps(message string) string {
	message = backquoted.ReplaceAllString(message, "…")
	message = anchorName.ReplaceAllString(message, "anchor")
	if at := dumpStart.FindStringIndex(message); at != nil {
		message = strings.TrimSuffix(strings.TrimRight(message[:at[0]], ` :,"'[`), " in object")
	}
	return message
}

var credentials = regexp.MustCompile(`(://)[^/@\s]+@|([?&](?i:[\w-]*(?:token|key|sig|signature|secret|password))=)[^&\s"']+`)

// DropCredentials removes passwords and tokens from the URLs in a message.
func DropCredentials(message string) string {
	return credentials.ReplaceAllString(message, "$1$2")
}
