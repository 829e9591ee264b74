package markdown

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/summary"
)

const (
	longestURL     = 400
	longestCommand = 600
	// The addresses that differ between runs are defined under these labels, in the comment's last lines.
	runLabel    = "[diffbot:run]"
	reportLabel = "[diffbot:report]"
)

var (
	unsafeInURL     = regexp.MustCompile(`[^\w:/?#@!&+,;=%.~-]+`)
	lastDefinitions = regexp.MustCompile(`(\n+\[diffbot:\w+\]: \S+)+$`)
)

// Same reports whether a stored comment says what body says. It overlooks the links to the run,
// a forge's trimming of a comment, and the line ends of a web editor.
func Same(stored, body string) bool {
	normalize := func(text string) string {
		return lastDefinitions.ReplaceAllString(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "")
	}
	return normalize(stored) == normalize(body)
}

// destination encodes what could end a link. It returns "" for an address that is not fit for one.
func destination(url string) string {
	url = unsafeInURL.ReplaceAllStringFunc(url, func(unsafe string) string {
		return "%" + strings.ReplaceAll(fmt.Sprintf("% X", unsafe), " ", "%")
	})
	if len(url) > longestURL || !strings.HasPrefix(url, "https://") && !strings.HasPrefix(url, "http://") {
		return ""
	}
	return url
}

// definitions returns the last lines of a comment, and the room for them. That does not depend on
// the addresses, so that two runs cut a long comment in the same place.
func definitions(o Options) (text string, room int) {
	for _, link := range [][2]string{{runLabel, o.RunURL}, {reportLabel, o.ReportURL}} {
		if label, url := link[0], link[1]; url != "" {
			text += "\n" + label + ": " + url + "\n"
			room += len(label) + longestURL + len("\n: \n")
		}
	}
	return text, room
}

// seeAlso says where to find what a comment leaves out.
func seeAlso(o Options) string {
	run := func(words string) string {
		if o.RunURL == "" {
			return words
		}
		return "[" + words + "]" + runLabel
	}
	switch {
	case o.ReportURL != "":
		return "See the [full report]" + reportLabel + "."
	case o.Dialect.JobSummary:
		return "The " + run("job summary") + " has more, and the JSON report has everything."
	}
	return "The " + run("job's log") + " has everything."
}

// runLinks are the last parts of the footer.
func runLinks(o Options) []string {
	var parts []string
	if o.RunURL != "" {
		parts = append(parts, "[this run]"+runLabel)
	}
	if o.Command != "" && len(o.Command) <= longestCommand {
		parts = append(parts, "to see this locally: "+codeSpan(o.Command))
	}
	return parts
}

// fileLinks ends a risk's sentence with up to limit of its files.
func fileLinks(p *page, sources []diff.Source, limit int) string {
	if p.options.FileURL == nil {
		return ""
	}
	var links []string
	for _, source := range sources[:min(limit, len(sources))] {
		url := destination(p.options.FileURL(source))
		if url == "" {
			continue
		}
		place := source.File
		if source.Line > 0 {
			place = fmt.Sprintf("%s:%d", source.File, source.Line)
		}
		links = append(links, "["+p.code(place)+"]("+url+")")
	}
	if len(links) == 0 {
		return ""
	}
	text := strings.Join(links, ", ")
	if more := len(sources) - len(links); more > 0 {
		text += " and " + summary.Number(more) + " more"
	}
	return " (" + text + ")"
}
