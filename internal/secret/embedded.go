package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Text that holds a Secret is often a template, so it is read by its indentation and not parsed.

var (
	secretKind = regexp.MustCompile(`\bkind"?\s*:\s*["']?Secret\b`)
	dataField  = regexp.MustCompile(`\b(?:data|stringData)\\?(?:"\s*:|:|/)`)
	dataPatch  = regexp.MustCompile(`path"?\s*:\s*["']?/(?:data|stringData)\b`)
	// flowReference is a mapping on one line that has a Secret's kind and no mapping inside.
	flowReference = regexp.MustCompile(`\{[^{}\n]*\bkind"?\s*:\s*["']?Secret\b[^{}\n]*\}`)
	leadingKey    = regexp.MustCompile(`^["']?([\w./-]+)["']?:(?:\s+|$)`)
	blockHeader   = regexp.MustCompile(`^[|>][-+\d]*\s+`)
)

// A yamlLine is a line that is neither empty nor a comment. Its span leaves out the indentation and a list's dash.
type yamlLine struct {
	span
	indent, column int
	key            string
	// value is where the text after the key starts.
	value int
}

func yamlLines(text string) []yamlLine {
	var lines []yamlLine
	offset := 0
	for raw := range strings.Lines(text) {
		start := offset
		offset += len(raw)
		raw = strings.TrimRight(raw, " \r\n")
		content := strings.TrimLeft(raw, " ")
		if content == "" || content[0] == '#' {
			continue
		}
		l := yamlLine{indent: len(raw) - len(content)}
		content = strings.TrimLeft(strings.TrimPrefix(content, "- "), " ")
		l.column = len(raw) - len(content)
		l.span = span{start + l.column, start + len(raw)}
		l.value = l.start
		if match := leadingKey.FindStringSubmatch(content); match != nil {
			l.key = match[1]
			l.value += len(match[0])
		}
		lines = append(lines, l)
	}
	return lines
}

// findEmbeddedSecrets returns the data of the Secrets in a text, or all of it where that cannot be told apart.
func findEmbeddedSecrets(text string) []span {
	if !strings.Contains(text, "Secret") || !secretKind.MatchString(text) || !dataField.MatchString(text) {
		return nil
	}
	whole := []span{{0, len(text)}}
	if dataPatch.MatchString(text) {
		return whole
	}
	var spans []span
	lines := yamlLines(text)
	for i, l := range lines {
		content := text[l.start:l.end]
		switch {
		case !secretKind.MatchString(content):
		case l.key == "target" || parentKey(text, l.start) == "target":
			return whole // A patch for a Secret.
		case l.key == "kind" && !strings.HasSuffix(content, ","):
			spans = append(spans, secretData(text, mappingAround(text, lines, i))...)
		case secretKind.MatchString(flowReference.ReplaceAllString(content, "")), dataField.MatchString(flowReference.FindString(content)):
			return whole
		}
	}
	return spans
}

// mappingAround returns the lines of the mapping that a line is a key of.
func mappingAround(text string, lines []yamlLine, at int) []yamlLine {
	column := lines[at].column
	isAction := func(l yamlLine) bool { return strings.HasPrefix(text[l.start:], "{{") }
	endsDocument := func(l yamlLine) bool { return l.column <= column && strings.HasPrefix(text[l.start:], "---") }
	isInside := func(l yamlLine) bool { return isAction(l) || l.indent >= column && !endsDocument(l) }
	opensItem := func(l yamlLine) bool { return l.column == column && l.indent < column }
	first, end := at, at+1
	for first > 0 && !opensItem(lines[first]) && (isInside(lines[first-1]) || opensItem(lines[first-1])) {
		first--
	}
	for end < len(lines) && isInside(lines[end]) {
		end++
	}
	// An action such as {{- end }} may have any indentation.
	return slices.DeleteFunc(slices.Clone(lines[first:end]), func(l yamlLine) bool { return isAction(l) && l.column <= column })
}

// entries parts the lines of a mapping at its keys.
func entries(lines []yamlLine) [][]yamlLine {
	var all [][]yamlLine
	for _, l := range lines {
		if last := len(all) - 1; last >= 0 && l.column > all[last][0].column {
			all[last] = append(all[last], l)
		} else {
			all = append(all, []yamlLine{l})
		}
	}
	return all
}

// secretData returns the values of a Secret's mapping. A reference to a Secret has none.
func secretData(text string, mapping []yamlLine) []span {
	var spans []span
	for _, field := range entries(mapping) {
		if !strings.HasSuffix(strings.ToLower(field[0].key), "data") || field[0].key == "metadata" {
			continue
		}
		values := [][]yamlLine{field}
		if rest := text[field[0].value:field[0].end]; rest == "" || rest[0] == '#' {
			values = entries(field[1:])
		}
		for _, entry := range values {
			end := entry[len(entry)-1].end
			value := strings.TrimLeft(text[entry[0].value:end], " \r\n")
			value = value[len(blockHeader.FindString(value)):]
			if isLiteral(value) {
				spans = append(spans, span{end - len(value), end})
			}
		}
	}
	return spans
}

var flowParent = regexp.MustCompile(`([\w.-]+)"?:\s*\{[^{}]*$`)

// parentKey returns the key of the mapping that holds the key at an offset, or "".
func parentKey(text string, offset int) string {
	const furthest = 4096
	before := text[max(0, offset-furthest):offset]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	if match := flowParent.FindStringSubmatch(before[lineStart:]); match != nil {
		return match[1]
	}
	for _, l := range slices.Backward(yamlLines(before[:lineStart])) {
		if l.column < len(before)-lineStart {
			return l.key
		}
	}
	return ""
}
