package secret

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A setting of "token: x" is one thing in a file, and another in a message such as "spec.token: Required value".
type origin int

const (
	inObject origin = iota
	inMessage
)

// findSecrets returns all that is secret in a text: by its form, for being in a set, or either in base64.
func findSecrets(text string, from origin, sets ...*Set) []span {
	spans := slices.Concat(findInText(text, from), find(text, sets...))
	for _, run := range base64Runs(text) {
		decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text[run.start:run.end], "="))
		if err != nil || !utf8.Valid(decoded) {
			continue
		}
		if plain := string(decoded); len(findInText(plain, inObject))+len(find(plain, sets...)) > 0 {
			spans = append(spans, run)
		}
	}
	return spans
}

// findInText returns what is secret by its form alone.
func findInText(text string, from origin) []span {
	spans := slices.Concat(findURLPasswords(text), findPrivateKeys(text), findKnownForms(text), findSettings(text, from))
	if from == inObject {
		spans = append(spans, findEmbeddedSecrets(text)...)
	}
	return spans
}

func base64Runs(text string) []span {
	const shortest = 11
	var runs []span
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && (isAlphanumeric(text[i]) || text[i] == '+' || text[i] == '/') {
			i++
		}
		if i-start >= shortest {
			runs = append(runs, span{start, len(text) - len(strings.TrimLeft(text[i:], "="))})
		}
	}
	return runs
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

var urlPasswords = []*regexp.Regexp{
	regexp.MustCompile(`://[^\s/:@"']*:([^\s/"]+)@`),
	// A password with a slash, which no port has.
	regexp.MustCompile(`://[\w.-]*:(\d*[^\s\d/"',@$][^\s",@]*)@`),
	// A token in place of the user.
	regexp.MustCompile(`https?://([\w-]{16,})@`),
	// The form that Go's MySQL driver takes.
	regexp.MustCompile(`\w:([^\s"]+)@(?:tcp|unix)\(`),
}

func findURLPasswords(text string) []span {
	if !strings.Contains(text, "@") {
		return nil
	}
	var spans []span
	offset := 0
	for line := range strings.Lines(text) {
		if strings.Contains(line, "@") && (strings.Contains(line, "://") || strings.Contains(line, "(")) {
			for _, form := range urlPasswords {
				spans = append(spans, literalGroups(form, line, offset)...)
			}
		}
		offset += len(line)
	}
	return spans
}

// privateKey takes a key that was cut short as far as it looks like one.
var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z\d ]*PRIVATE KEY[A-Z ]*-----\s*(?:(.*?)\s*-----END |([\w+/=\s\\]*[\w+/=]))`)

func findPrivateKeys(text string) []span {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	return literalGroups(privateKey, text, 0)
}

// literalGroups returns what the groups of a form match, unless that is only a variable.
func literalGroups(form *regexp.Regexp, text string, offset int) []span {
	var spans []span
	for _, match := range form.FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if start, end := group[0], group[1]; start >= 0 && isLiteral(text[start:end]) {
				spans = append(spans, span{offset + start, offset + end})
			}
		}
	}
	return spans
}
