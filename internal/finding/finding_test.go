package finding

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEachCodeIsExplained(t *testing.T) {
	page, err := os.ReadFile("../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range Codes(slices.Concat(Notes, Warnings)) {
		if !strings.Contains(string(page), "| `"+code+"` |") {
			t.Errorf("docs/troubleshooting.md has no row for %s", code)
		}
	}
}

func TestAReportLeadsBackToEachOutcome(t *testing.T) {
	for _, row := range Warnings {
		if got := Find(Warnings, row.Code, "").Outcome; got != row.Outcome {
			t.Errorf("%s is both %s and %s", row.Code, got, row.Outcome)
		}
	}
	for _, row := range Notes {
		if Find(Notes, row.Code, row.Variant) != row || slices.Contains(Codes(Warnings), row.Code) {
			t.Errorf("two rows have the code %s and the variant %q", row.Code, row.Variant)
		}
	}
	if got := Find(Warnings, "", "").Outcome; got != Unchecked {
		t.Errorf("a warning without a code is %s", got)
	}
}

func TestRowsAreComplete(t *testing.T) {
	word := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	// --fail-on takes these beside the codes.
	taken := strings.Fields("any none create update rename recreate delete rejected fails risky unchecked changes routine")
	for _, row := range slices.Concat(Notes, Warnings) {
		if !word.MatchString(row.Code) || slices.Contains(taken, row.Code) {
			t.Errorf("%q cannot be a code", row.Code)
		}
		if text := row.Note("a", "b", "c").Text; text == "" || strings.Contains(text, "{") || row.Outcome == "" {
			t.Errorf("%s has the outcome %q and reads %q", row.Code, row.Outcome, text)
		}
		if row.Rank < RankWarning && !strings.Contains(row.Lead, "%s") {
			t.Errorf("%s ranks as a risk, so it needs a Lead", row.Code)
		}
	}
}

func TestASubjectStaysText(t *testing.T) {
	got := Plugin.Warn("%s {cause}", "{subject}")
	want := Warning{Code: "plugin", Subject: "%s {cause}", Cause: "{subject}", Text: "%s {cause} were not checked: {subject}."}
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
