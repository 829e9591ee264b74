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

// Age is coarse, since each change of it edits the comment.
func (s *Stale) Age() string {
	switch hours := int(time.Since(s.Checked).Hours()); {
	case hours < 2:
		return "less than 2 hours"
	case hours < 48:
		return fmt.Sprintf("%d hours", hours)
	default:
		return fmt.Sprintf("%d days", hours/24)
	}
}
