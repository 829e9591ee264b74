package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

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
