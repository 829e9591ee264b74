package fetch

import (
	"fmt"
	"time"
)

// Stale says why an earlier answer was taken from the cache, where the server may now give another.
type Stale struct {
	// Checked is when the server last gave that answer.
	Checked time.Time
	Cause   error
}

// Warning returns a sentence about what is named, for the report.
func (s *Stale) Warning(name string) string {
	return fmt.Sprintf("%s was taken from the cache, where it is %s old, so a newer one was not checked: %v.", name, age(s.Checked), s.Cause)
}

// age is coarse, since each change of it edits the comment.
func age(since time.Time) string {
	switch hours := int(time.Since(since).Hours()); {
	case hours < 2:
		return "less than 2 hours"
	case hours < 48:
		return fmt.Sprintf("%d hours", hours)
	default:
		return fmt.Sprintf("%d days", hours/24)
	}
}
