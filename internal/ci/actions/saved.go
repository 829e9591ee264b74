package actions

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/org/diffbot/diff"
)

const (
	largestReport = 64 << 20
	// mostValues bounds memory, since two bytes of JSON can stand for a whole Change.
	mostValues = 2_000_000
)

// load reads a saved report, which a stranger may have written.
func load(path string) (diff.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return diff.Report{}, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, largestReport+1))
	if err != nil {
		return diff.Report{}, err
	}
	report, err := parseReport(data)
	if err != nil {
		return diff.Report{}, fmt.Errorf("%s is not a report that can be posted: %w", path, err)
	}
	return report, nil
}

func parseReport(data []byte) (diff.Report, error) {
	var report diff.Report
	if len(data) > largestReport {
		return report, fmt.Errorf("it is larger than %d MiB", largestReport>>20)
	}
	if countValues(data) > mostValues {
		return report, errors.New("it holds too many values")
	}
	if err := json.Unmarshal(data, &report); err != nil {
		return report, err
	}
	if report.SchemaVersion != diff.SchemaVersion {
		return report, fmt.Errorf("its schemaVersion is %d, and this diffbot reads %d", report.SchemaVersion, diff.SchemaVersion)
	}
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			switch change.Action {
			case diff.Create, diff.Update, diff.Delete, diff.Recreate, diff.Rename, diff.Rejected, diff.Unchanged:
			default: // it would be in no count, and could read as "no changes"
				return report, fmt.Errorf("it has the unknown action %.40q", change.Action)
			}
		}
	}
	return report, nil
}

// countValues counts the commas outside strings.
func countValues(data []byte) int {
	values, quoted := 0, false
	for i := 0; i < len(data); i++ {
		switch {
		case data[i] == '\\':
			i++
		case data[i] == '"':
			quoted = !quoted
		case data[i] == ',' && !quoted:
			values++
		}
	}
	return values
}
