package markdown

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
)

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
