package markdown

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
)

const (
	longestURL     = 400
	longestCommand = 600
	// runLabel and pageLabel refer to the comment's last lines, which alone differ between runs.
	runLabel  = "[diffbot:run]"
	pageLabel = "[diffbot:page]"
)

var (
	unsafeInURL   = regexp.MustCompile(`[^\w:/?#@!&+,;=%.~-]+`)
	runDefinition = regexp.MustCompile(`(\n+\[diffbot:(run|page)\]: \S+)+$`)
)

// Same reports whether a stored comment says what body says. It overlooks the links to the run and its page,
// a forge's trimming of a comment, and the line ends of a web editor.
func Same(stored, body string) bool {
	normalize := func(text string) string {
		return runDefinition.ReplaceAllString(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "")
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

// lastLine defines the links to the run and its page. The room for them does not depend on the addresses, so that
// two runs cut a long comment in the same place.
func lastLine(o Options) (text string, room int) {
	for _, link := range [][2]string{{runLabel, o.RunURL}, {pageLabel, o.PageURL}} {
		if label, address := link[0], link[1]; address != "" {
			text += "\n" + label + ": " + address + "\n"
			room += len("\n"+label+": \n") + longestURL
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
	if o.Dialect.JobSummary {
		return "The " + run("job summary") + ", the HTML page and the JSON report have the rest."
	}
	return "The " + run("job's log") + ", the HTML page and the JSON report have the rest."
}

// runLinks are the last parts of the footer.
func runLinks(o Options) []string {
	var parts []string
	if o.PageURL != "" {
		parts = append(parts, "[full report]"+pageLabel)
	}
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

const (
	defaultID    = "default"
	markerPrefix = "<!-- diffbot:"
	longestID    = 200
)

// marker opens a comment, so that a later run finds it. Any ID will do, such as a path: what
// could end the HTML comment is percent-encoded.
func marker(id string) string {
	id = strings.ReplaceAll(url.PathEscape(cmp.Or(id, defaultID)), "%2F", "/")
	if len(id) > longestID {
		id = fmt.Sprintf("%x", sha256.Sum256([]byte(id)))
	}
	return markerPrefix + id + " -->"
}

// HasMarker reports whether a comment is the one with this ID. It looks only at the start, since a
// marker further down is a quotation.
func HasMarker(body, id string) bool {
	return strings.HasPrefix(strings.TrimSpace(body), marker(id))
}
