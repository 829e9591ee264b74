package markdown

import (
	"html"
	"regexp"
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/internal/plain"
)

const longestIdentifier = 320 // a namespace and a name of the greatest length

// clean makes one line of visible characters, with no marker for another run to find.
func clean(s string) string {
	return strings.ReplaceAll(plain.Line(s), markerPrefix, `<!-- diffbot\:`)
}

// markdown writes a text for a paragraph or a list item.
func (p *page) markdown(text summary.Text) string { return p.escape(text, codeSpan) }

// html writes a text for an HTML block, such as a summary element, where Markdown is not read.
func (p *page) html(text summary.Text) string { return p.escape(text, codeElement) }

func (p *page) escape(text summary.Text, code func(string) string) string {
	var out strings.Builder
	for _, span := range text {
		switch span.Origin {
		case summary.Ours:
			out.WriteString(span.Value)
		case summary.Identifier:
			out.WriteString(code(p.clip(span.Value, longestIdentifier)))
		case summary.Prose:
			out.WriteString(quoteOddWords(p.clip(span.Value, p.limit/64), p.options.Dialect.Reference, code))
		}
	}
	return out.String()
}

func (p *page) clip(s string, limit int) string {
	p.shortened = p.shortened || len(s) > limit
	return plain.Clip(s, limit)
}

const quotedWord = `["'(]*(\pL[\pL\pN]*([-'/][\pL\pN]+)*|\d+(\.\d+)*\pL*)["')]*`

var (
	// Brackets around several words are no markup. One word in brackets could be a task's box.
	ordinaryWord = regexp.MustCompile(`^(\[?` + quotedWord + `|` + quotedWord + `\]\)?)$`)
	listNumber   = regexp.MustCompile(`^\d+[.)]$`)
)

// quoteOddWords puts everything but ordinary words in code. Backslashes would not do: a forge finds
// mentions, references, links and emoji after it has read the Markdown, anywhere outside code, and Forgejo
// reads an escaped parenthesis as mathematics. No ordinary word starts with a slash, as GitLab's quick actions do.
func quoteOddWords(sentence string, reference *regexp.Regexp, code func(string) string) string {
	words := joinSettings(strings.Fields(sentence))
	for i, word := range words {
		core := strings.TrimRight(word, ".,:;!?")
		switch {
		case core == "", i == 0 && listNumber.MatchString(word):
			words[i] = code(word)
		case !ordinaryWord.MatchString(core), reference.MatchString(core), strings.HasPrefix(word[len(core)-1:], "]:"):
			words[i] = code(core) + word[len(core):]
		}
	}
	return strings.Join(words, " ")
}

var settingStart = regexp.MustCompile(`^([a-z]+: \[|forks: )\{`)

// joinSettings makes one word of YAML such as "plugins: [{name: a}]", so that it can be copied in one piece.
func joinSettings(words []string) []string {
	var joined []string
	for i := 0; i < len(words); i++ {
		start := i
		if i+1 < len(words) && settingStart.MatchString(words[i]+" "+words[i+1]) {
			i++
			for open := openBrackets(words[i]); open > 0 && i+1 < len(words); open += openBrackets(words[i]) {
				i++
			}
		}
		joined = append(joined, strings.Join(words[start:i+1], " "))
	}
	return joined
}

func openBrackets(word string) int {
	return strings.Count(word, "[") + strings.Count(word, "{") - strings.Count(word, "]") - strings.Count(word, "}")
}

func codeSpan(s string) string {
	s = clean(s)
	if strings.TrimSpace(s) == "" {
		s = `"` + s + `"`
	}
	ticks := backticks(s, 1)
	if strings.ContainsAny(s[:1]+s[len(s)-1:], "` ") {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

func codeElement(s string) string { return "<code>" + html.EscapeString(clean(s)) + "</code>" }

// tableRow escapes pipes, which end a cell even inside code.
func tableRow(cells ...string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	return row.String() + "|\n"
}

func diffBlock(lines []string) string {
	var body strings.Builder
	for _, line := range lines {
		body.WriteString(clean(line) + "\n")
	}
	fence := backticks(body.String(), 3)
	return fence + "diff\n" + body.String() + fence + "\n\n"
}

// backticks returns a run that is longer than any in s.
func backticks(s string, atLeast int) string {
	run := 0
	for i := range len(s) {
		run++
		if s[i] != '`' {
			run = 0
		}
		atLeast = max(atLeast, run+1)
	}
	return strings.Repeat("`", atLeast)
}
