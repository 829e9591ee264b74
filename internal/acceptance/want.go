package acceptance

import (
	"strconv"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/filetest"
)

// Want is a case's file "want".
type Want struct {
	Modes []string
	// DeployedBy are the arguments with which kubectl deploys the base.
	DeployedBy []string
	Repository bool
	Flags      []string

	// Objects are the verdicts. An object that is not among them, or of one of AnyKinds, must be unchanged.
	Objects  map[Identity]Verdict
	AnyKinds []string
	// Each of these texts must be in a changed line, a warning, the JSON or the comment, or in no output.
	Shows, Warns, Says, Comment, Never []string
	BuildError, NoWarnings             bool
	Outcome                            string
	// These are nil where the case does not set them.
	Exit, MaxChangedLines, MaxCommentBytes *int
}

// An Identity names an object. Its Namespace is "-" if it has none.
type Identity struct{ Kind, Namespace, Name string }

// A Verdict is an action, with the codes of notes: "+code" must be there, and "-code" must not.
type Verdict struct {
	Action diff.Action
	Notes  []string
}

// Want parses what the case expects.
func (c Case) Want(t testing.TB) Want {
	t.Helper()
	file, found := filetest.FS(c.Archive)["want"]
	if !found {
		t.Fatalf("%s has no file named want", c.Name)
	}
	want := Want{
		DeployedBy: []string{"apply", "--server-side"},
		Objects:    map[Identity]Verdict{},
		// Every secret of a case holds this word, which is given here in base64 too.
		Never: []string{"CANARY", "Q0FOQVJZ"},
	}
	words := map[string]*[]string{"modes": &want.Modes, "deployed-by": &want.DeployedBy, "flags": &want.Flags}
	texts := map[string]*[]string{
		"shows": &want.Shows, "warns": &want.Warns, "says": &want.Says, "comment": &want.Comment, "never": &want.Never,
		"any": &want.AnyKinds,
	}
	numbers := map[string]**int{"exit": &want.Exit, "max-changed-lines": &want.MaxChangedLines, "max-comment-bytes": &want.MaxCommentBytes}
	switches := map[string]*bool{"repository": &want.Repository, "build-error": &want.BuildError, "no-warnings": &want.NoWarnings}
	for line := range strings.Lines(string(file.Data)) {
		key, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		fields := strings.Fields(rest)
		number, notNumber := strconv.Atoi(rest)
		switch {
		case words[key] != nil:
			*words[key] = fields
		case texts[key] != nil:
			*texts[key] = append(*texts[key], rest)
		case numbers[key] != nil && notNumber == nil:
			*numbers[key] = &number
		case switches[key] != nil:
			*switches[key] = true
		case key == "outcome":
			want.Outcome = rest
		case len(fields) >= 3:
			want.Objects[Identity{fields[0], fields[1], fields[2]}] = Verdict{Action: diff.Action(key), Notes: fields[3:]}
		default:
			t.Fatalf("%s: want has the unknown line %q", c.Name, line)
		}
	}
	if len(want.Modes) == 0 {
		t.Fatalf("%s: want names no modes, so the case would never run", c.Name)
	}
	return want
}

// Status returns the exit status that the case sets, or else the one that its verdicts imply.
func (w Want) Status() int {
	if w.Exit != nil {
		return *w.Exit
	}
	if w.BuildError {
		return 2
	}
	status := 0
	for _, verdict := range w.Objects {
		if verdict.Action == diff.Rejected {
			return 2
		}
		if verdict.Action != diff.Unchanged {
			status = 1
		}
	}
	return status
}
