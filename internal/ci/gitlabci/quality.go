package gitlabci

import (
	"crypto/sha256"
	"fmt"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/plain"
)

const (
	mostIssues         = 1000
	longestDescription = 4000
)

// An issue is one entry of a code quality report.
type issue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

// codeQuality lists the errors and rejections whose file is known.
func codeQuality(report diff.Report) []issue {
	issues := []issue{}
	for _, finding := range ci.Findings(report, mostIssues) {
		if finding.Source.File == "" {
			continue
		}
		description := plain.Clip(finding.Title+": "+finding.Message, longestDescription)
		i := issue{Description: description, CheckName: "diffbot", Severity: "blocker"}
		i.Location.Path = finding.Source.File
		i.Location.Lines.Begin = max(finding.Source.Line, 1)
		i.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i.Location, i.Description)))
		issues = append(issues, i)
	}
	return issues
}
