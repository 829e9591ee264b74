package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A setting is a name and the start of its value, in a line of configuration, a command or a URL.
// Such text is often a template or a fragment, so it is not parsed.
type setting struct {
	name string
	// before is the line up to the name.
	before string
	value  int
}

// findSettings returns the values under names such as password and token.
func findSettings(text string, from origin) []span {
	var spans []span
	// pending is the class of a name whose value comes under the key "value", as in a container's env.
	pending := ordinary
	lineStart := 0
	for i := 0; i < len(text); i++ {
		if text[i] == '\n' {
			lineStart = i + 1
		}
		s, found := settingAt(text, lineStart, i, from)
		if !found {
			continue
		}
		class := s.class(pending)
		pending = ordinary
		if class == ordinary && !slices.Contains(nameKeys, s.name) {
			continue
		}
		if class == ordinary {
			name := s.extent(text[:min(len(text), s.value+longestName)], from)
			pending = classify(text[name.start:name.end])
			continue
		}
		value := s.extent(text, from)
		if value.start == value.end {
			pending = class
		}
		if s.declaresVariable() && !strings.ContainsAny(text[s.value:min(value.start+1, len(text))], quotes+"`") {
			continue // Without quotes, the value is code.
		}
		parts := class.secretIn(text[value.start:value.end])
		if len(parts) > 0 && isKeyName(text[value.start:value.end]) && listsKeys(parentKey(text, lineStart+len(s.before))) {
			continue
		}
		for _, part := range parts {
			spans = append(spans, span{value.start + part.start, value.start + part.end})
			// A value of several lines has moved the line's start.
			lineStart += strings.LastIndexByte(text[lineStart:value.end], '\n') + 1
			i = value.end - 1
		}
	}
	return spans
}

// nameKeys say what the "value" beside them is: in env, in Helm parameters and in a JSON patch.
var nameKeys = []string{"name", "key", "path"}

func (s setting) class(pending class) class {
	switch {
	case s.name == "value":
		return pending
	case s.inQuery() && (s.name == "sig" || s.name == "key" || strings.HasSuffix(strings.ToLower(s.name), "signature")):
		return credential
	}
	return classify(s.name)
}

const (
	quotes = `"'\`
	// longestName also bounds how far each position looks back.
	longestName = 200
)

// settingAt reports whether the byte at i parts a name from its value.
func settingAt(text string, lineStart, i int, from origin) (setting, bool) {
	separator := text[i]
	if strings.IndexByte(":=> ", separator) < 0 {
		return setting{}, false
	}
	end := i
	if separator == ':' || separator == '=' {
		windowStart := max(lineStart, i-longestName)
		end = windowStart + len(strings.TrimRight(text[windowStart:i], quotes+" \t"))
	}
	start := end
	for start > max(lineStart, end-longestName) && (isAlphanumeric(text[start-1]) || strings.IndexByte("_.-", text[start-1]) >= 0) {
		start--
	}
	if start == end || i+1 == len(text) {
		return setting{}, false
	}
	s := setting{name: text[start:end], before: text[max(lineStart, start-longestName):start], value: i + 1}
	next := text[i+1]
	switch separator {
	case '=':
		// In a URL, and in a message that lost its credentials, the word after a space is no value.
		mayBeScrubbed := from == inMessage && end == i
		isEmpty := next == ' ' && (s.inQuery() || mayBeScrubbed)
		return s, next != '=' && next != '~' && !isEmpty
	case '>':
		return s, strings.HasSuffix(s.before, "<")
	case ':':
		quoted := strings.ContainsAny(text[end:i], quotes) && strings.TrimRight(s.before, quotes) != s.before
		isYAML := from == inObject && strings.IndexByte(" \t\r\n", next) >= 0
		return s, quoted || isYAML && (s.opensLine() || s.opensItem())
	}
	if strings.IndexByte(" \r\n-=:", next) >= 0 || from == inMessage {
		return s, false
	}
	isDirective := s.opensLine() && classify(s.name) == password && isLastWord(text[i+1:])
	return s, strings.HasPrefix(s.name, "--") || isDirective
}

func (s setting) inQuery() bool {
	return strings.HasSuffix(s.before, "?") || strings.HasSuffix(s.before, "&")
}

func (s setting) opensLine() bool {
	rest := strings.TrimLeft(s.before, " \t-#;")
	isKeyPrefix := !strings.ContainsAny(rest, " :=") && strings.HasSuffix(rest, "/")
	return rest == "" || rest == "export " || isKeyPrefix
}

func (s setting) declaresVariable() bool {
	return slices.Contains([]string{"const ", "let ", "var "}, strings.TrimLeft(s.before, " \t"))
}

// opensItem is true in a flow mapping, and of a header in quotes.
func (s setting) opensItem() bool {
	before := strings.TrimRight(s.before, " ")
	return before != "" && strings.IndexByte(`{,"'`, before[len(before)-1]) >= 0
}

func isLastWord(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return len(strings.Fields(line)) == 1
}

var (
	quotedValue = regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'|\\"(.*?)\\")`)
	blockScalar = regexp.MustCompile(`^[|>][-+\d]*\s*$`)
	// A value that has its line to itself may hold spaces. It ends at a comment, or at the next setting or flag.
	endOfLineValue = regexp.MustCompile(`\s+#|[\s;&]+[\w.-]+=|\s+--?\w|\s+(?:&&|\|)|\s*[,;\\]?\s*$`)
	endOfWord      = regexp.MustCompile(`[;&,][\w. -]+=|</|[,;}\]]*(?:\s|\\?["']|$)`)
)

// extent finds where a value starts and ends, without its quotes.
func (s setting) extent(text string, from origin) span {
	const longestValue = 64 << 10
	start := len(text) - len(strings.TrimLeft(text[s.value:], " \t"))
	rest := text[start:min(len(text), start+longestValue)]
	if match := quotedValue.FindStringSubmatchIndex(rest); match != nil {
		return span{start + max(match[2], match[4], match[6]), start + max(match[3], match[5], match[7])}
	}
	line, _, _ := strings.Cut(rest, "\n")
	if s.opensLine() && text[s.value-1] == ':' && blockScalar.MatchString(line) {
		return indentedBlock(text, start+len(line), len(s.before))
	}
	end := endOfWord
	if from == inObject && s.opensLine() {
		end = endOfLineValue
	}
	// A variable or a scheme may hold a space, which does not end the value.
	skip := len(authScheme.FindString(line))
	skip += len(leadingVariable.FindString(line[skip:]))
	return span{start, start + skip + end.FindStringIndex(line[skip:])[0]}
}

// indentedBlock returns the lines after an offset that are indented further than a key.
func indentedBlock(text string, offset, indent int) span {
	end := offset
	for line := range strings.Lines(text[offset:]) {
		if strings.TrimSpace(line) != "" && len(line)-len(strings.TrimLeft(line, " ")) <= indent {
			break
		}
		end += len(line)
	}
	block := text[offset:end]
	start := end - len(strings.TrimLeft(block, " \r\n"))
	return span{start, start + len(strings.TrimSpace(block))}
}
