package terminal

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/diffbot/comment/internal/reporttest"
	"github.com/org/diffbot/diff"
)

var update = flag.Bool("update", false, "rewrite the expected files")

func written(t *testing.T, report diff.Report, color bool) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, report, color); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWriteEveryKindOfChange(t *testing.T) {
	report := reporttest.Read(t, "../testdata/report.json")
	got := written(t, report, false)
	if *update {
		if err := os.WriteFile("testdata/report.txt", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/report.txt"); got != string(want) {
		t.Errorf("differs from testdata/report.txt, which -update rewrites:\n%s", got)
	}
	colored := written(t, report, true)
	if !strings.Contains(colored, "\x1b[32m+- hello there\x1b[0m\n") || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, "") != got {
		t.Errorf("colour should be all that is added:\n%s", colored)
	}
}

func TestAReportCannotSteerTheTerminal(t *testing.T) {
	const s = "\x1b]0;title\a\r\u009b2J\u202e\xff"
	change := diff.Change{
		Action: diff.Recreate, Kind: s, Name: s, Diff: "@@ " + s + " @@\n+" + s, Reasons: []string{s},
		Notes: []diff.Note{{Code: "unverified", Message: s}}, Images: []diff.VersionChange{{Name: s, From: s, To: s}},
	}
	target := diff.Target{Name: s, Mode: s, Error: s, Warnings: []string{s}, Remarks: []string{s}, Changes: []diff.Change{change}}
	got := written(t, diff.Report{Base: s, Error: s, Targets: []diff.Target{target}}, false)
	if strings.ContainsAny(got, "\x1b\a\r\u009b\u202e\ufffd") || !strings.Contains(got, `+\x1b]0;title\a\r`) {
		t.Errorf("%q", got)
	}
}

func TestWriteReportsAFailedWrite(t *testing.T) {
	var closed *os.File
	if err := Write(closed, diff.Report{}, false); !errors.Is(err, os.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}

func TestUseColor(t *testing.T) {
	pty, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if _, ok := terminalWidth(pty); err != nil || !ok {
		t.Skip("no pseudo-terminal here")
	}
	defer func() { _ = pty.Close() }()
	env := func(name, value string) func(string) string {
		return func(key string) string { return map[string]string{name: value}[key] }
	}
	if !UseColor(pty, env("TERM", "xterm")) {
		t.Error("no colour on a terminal")
	}
	if UseColor(pty, env("NO_COLOR", "1")) || UseColor(pty, env("TERM", "dumb")) || UseColor(&bytes.Buffer{}, env("TERM", "xterm")) {
		t.Error("colour where it is not wanted")
	}
}

func TestProgress(t *testing.T) {
	for name, c := range map[string]struct {
		terminal bool
		runs     time.Duration
		want     string
	}{
		"a long run":  {true, quietPeriod + redrawInterval/2, "\rapp\\x1b (2s)\r            \r"},
		"a short run": {true, time.Second, ""},
		"no terminal": {false, time.Minute, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out bytes.Buffer
			progress := NewProgress(&out)
			if c.terminal {
				progress = startProgress(&out, 80)
			}
			progress.Update("app\x1b")
			time.Sleep(c.runs)
			progress.Stop()
			progress.Stop()
			if out.String() != c.want {
				t.Errorf("%s: got %q, want %q", name, out.String(), c.want)
			}
		})
	}
}
