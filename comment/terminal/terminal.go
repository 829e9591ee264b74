// Package terminal shows a report as text.
//
// [Write] prints all of it, in the order and grouping of the comment. [UseColor] says whether
// it should be coloured, and a [Progress] says what a long run is doing.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
)

// Write prints a report. No text in it can send a control character to w.
func Write(w io.Writer, report diff.Report, color bool) error {
	d := summary.New(report)
	s := screen{bufio.NewWriter(w), color}
	s.line(bold, "diffbot: "+d.Headline)
	if d.OnlyVersions != "" {
		s.line(normal, d.OnlyVersions)
	}
	s.risks(d.Risks)
	s.paragraph(normal, d.Advice)
	s.paragraph(yellow, d.Notes)
	s.paragraph(normal, d.Effects)
	if d.Totals != nil {
		s.paragraph(normal, []summary.Text{d.Totals})
	}
	s.targets(d.Targets)
	s.versions("Image", d.Images)
	s.versions("Chart", d.Charts)
	s.paragraph(normal, d.Remarks)
	s.paragraph(normal, summary.Highlights(report))
	for _, section := range d.Sections {
		s.section(section)
	}
	if len(d.Caveats) > 0 {
		s.paragraph(normal, []summary.Text{d.CaveatTitle})
		s.indented(d.Caveats)
	}
	if d.Unlisted != "" {
		s.gap()
		s.line(normal, d.Unlisted)
	}
	s.paragraph(faint, d.Footer)
	return s.out.Flush()
}

// A screen leaves write errors to the final Flush.
type screen struct {
	out   *bufio.Writer
	color bool
}

func (s screen) line(look style, text string) {
	_, _ = s.out.WriteString(s.paint(look, text) + "\n")
}

func (s screen) gap() { s.line(normal, "") }

func (s screen) paragraph(look style, lines []summary.Text) {
	if len(lines) > 0 {
		s.gap()
	}
	for _, line := range lines {
		s.line(look, show(line))
	}
}

func (s screen) indented(lines []summary.Text) {
	for _, line := range lines {
		s.line(normal, "  "+show(line))
	}
}

func (s screen) risks(risks []summary.Risk) {
	if len(risks) > 0 {
		s.gap()
	}
	for _, risk := range risks {
		look := boldYellow
		if risk.Severity.Grave() {
			look = boldRed
		}
		s.line(normal, s.paint(look, "! "+show(risk.Lead))+show(risk.Rest))
		s.indented(risk.List(math.MaxInt))
	}
}

func (s screen) targets(targets []summary.Target) {
	var rows []string
	for _, target := range targets {
		rows = append(rows, cell(target.Name.String())+"\t"+summary.Tally(target.Counts))
	}
	s.table("Target\tChanges", rows)
}

func (s screen) versions(noun string, versions summary.Versions) {
	var rows []string
	for _, v := range versions.Rows {
		rows = append(rows, strings.Join([]string{cell(v.Names().String()), cell(v.From), cell(v.To), cell(v.UsedBy.String())}, "\t"))
	}
	s.table(noun+"\tFrom\tTo\tUsed by", rows)
	if versions.Legend != nil {
		s.line(normal, show(versions.Legend))
	}
}

func (s screen) table(header string, rows []string) {
	if len(rows) == 0 {
		return
	}
	s.gap()
	table := tabwriter.NewWriter(s.out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "%s\n%s\n", header, strings.Join(rows, "\n"))
	_ = table.Flush()
}

func (s screen) section(section summary.Section) {
	if section.Topic == summary.Drift {
		s.paragraph(boldYellow, []summary.Text{section.Title})
		s.indented(section.Notes)
	}
	for _, entry := range section.Entries {
		s.paragraph(bold, []summary.Text{entry.Title})
		s.indented(entry.List(math.MaxInt))
		for _, hunk := range entry.Hunks {
			s.line(cyan, plain.Line(hunk.Header()))
			for _, line := range hunk.Lines {
				s.line(diffStyles[line[0]], plain.Line(line))
			}
		}
	}
}

// show keeps the line breaks of prose, such as a build error, but indents what follows them.
func show(text summary.Text) string {
	var out strings.Builder
	for _, span := range text {
		if span.Origin != summary.Prose {
			out.WriteString(plain.Line(span.Value))
			continue
		}
		for i, line := range strings.Split(strings.TrimSpace(span.Value), "\n") {
			if i > 0 {
				out.WriteString("\n    ")
			}
			out.WriteString(plain.Line(line))
		}
	}
	return out.String()
}

func cell(text string) string { return strings.ReplaceAll(plain.Line(text), "\t", " ") }

// A style is the parameters of an ANSI colour sequence.
type style string

const (
	normal     style = ""
	bold       style = "1"
	faint      style = "2"
	red        style = "31"
	green      style = "32"
	yellow     style = "33"
	cyan       style = "36"
	boldRed    style = "1;31"
	boldYellow style = "1;33"
)

var diffStyles = map[byte]style{'-': red, '+': green}

func (s screen) paint(look style, text string) string {
	if !s.color || look == normal {
		return text
	}
	return "\x1b[" + string(look) + "m" + text + "\x1b[0m"
}

// UseColor reports whether w is a terminal that shows colour, and its user has not set NO_COLOR.
func UseColor(w io.Writer, getenv func(string) string) bool {
	_, ok := terminalWidth(w)
	return ok && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb"
}

// terminalWidth is 0 for a terminal that does not know its size.
func terminalWidth(w io.Writer) (columns int, isTerminal bool) {
	file, ok := w.(*os.File)
	if !ok {
		return 0, false
	}
	columns, _, err := term.GetSize(int(file.Fd()))
	return columns, err == nil
}
