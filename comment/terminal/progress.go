package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/org/diffbot/internal/plain"
)

const (
	quietPeriod    = 2 * time.Second
	redrawInterval = 200 * time.Millisecond
)

// A Progress is one line that says what a long run is doing. It is safe for concurrent use.
type Progress struct {
	mu   sync.Mutex
	text string
	stop func()
}

// NewProgress starts a progress line. It writes only to a terminal, and only once the run has
// taken a while. Call Stop before writing anything else to the terminal.
func NewProgress(w io.Writer) *Progress {
	columns, ok := terminalWidth(w)
	if !ok {
		return &Progress{stop: func() {}}
	}
	return startProgress(w, cmp.Or(columns, 80))
}

func startProgress(w io.Writer, columns int) *Progress {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	stop := sync.OnceFunc(func() {
		close(stopping)
		<-stopped
	})
	p := &Progress{text: "Working", stop: stop}
	go func() {
		defer close(stopped)
		p.draw(w, columns, stopping)
	}()
	return p
}

// Update replaces the text of the line.
func (p *Progress) Update(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = text
}

// Stop erases the line. It may be called more than once.
func (p *Progress) Stop() { p.stop() }

// draw overwrites with spaces, which needs no escape sequence and so suits any terminal.
func (p *Progress) draw(w io.Writer, columns int, stopping <-chan struct{}) {
	start, width := time.Now(), 0
	for wait := quietPeriod; ; wait = redrawInterval {
		select {
		case <-stopping:
			if width > 0 {
				_, _ = fmt.Fprintf(w, "\r%s\r", strings.Repeat(" ", width))
			}
			return
		case <-time.After(wait):
		}
		p.mu.Lock()
		text := p.text
		p.mu.Unlock()
		// A line that wraps cannot be overwritten.
		line := plain.Clip(fmt.Sprintf("%s (%s)", cell(text), time.Since(start).Truncate(time.Second)), max(columns-4, 0))
		width = max(width, utf8.RuneCountInString(line))
		_, _ = fmt.Fprintf(w, "\r%-*s", width, line)
	}
}
