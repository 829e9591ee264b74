package ci

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/source/git"
)

const forgeTimeout = 5 * time.Minute

// publish writes the log, the comment, the label and the result. That one fails does not stop the others.
func publish(ctx context.Context, provider Provider, event Event, draft comment.Draft, settings Settings) error {
	report := draft.Report
	var log strings.Builder
	if settings.DryRun {
		log.WriteString(draft.Markdown())
	} else {
		_ = comment.Write(&log, report, settings.Output, false) // a Builder takes every write
	}
	provider.Print(log.String())
	showErr := provider.Show(draft)

	result := Result{Report: report, ReportDir: settings.ReportDir, CommentID: settings.CommentID}
	var commentErr, labelErr error
	if event.PullRequest != 0 && !settings.DryRun {
		result.CommentURL, commentErr = Comment(ctx, provider, event, draft)
		if settings.Labels && !errors.Is(ctx.Err(), context.Canceled) {
			labelErr = labelOutcome(ctx, provider, event, report.Outcome)
		}
	}
	if mayNotWrite(commentErr) {
		result.NoComment = commentErr
		commentErr = nil
	}
	return errors.Join(showErr, commentErr, labelErr, provider.Finish(result))
}

// mayNotWrite reports whether a write was refused in a way that is to be expected, as for a fork, and so fails no job.
func mayNotWrite(err error) bool {
	return errors.Is(err, ErrNoToken) || forge.Denied(err) || forge.CauseOf(err) == forge.Locked
}

// Comment brings the comment on the event's pull request up to date, and returns its address if there is one.
func Comment(ctx context.Context, provider Provider, event Event, draft comment.Draft) (string, error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return "", errors.New("the run was cancelled, so the comment stays as it is")
	}
	ctx, cancel := forgeContext(ctx)
	defer cancel()

	thread, err := provider.Thread(event.PullRequest)
	if err != nil {
		return "", fmt.Errorf("cannot post the comment: %w", err)
	}
	url, err := draft.Post(ctx, thread, event.Head)
	switch {
	case errors.Is(err, comment.ErrSuperseded):
		provider.Log(Notice, Superseded)
	case err != nil:
		return "", fmt.Errorf("cannot post the comment: %w", err)
	case url != "":
		provider.Log(Info, "Comment: "+url)
	}
	return url, nil
}

// Superseded tells the user of [comment.ErrSuperseded].
const Superseded = "The pull request has a newer commit, so the comment is left to the run for that one."

// Save writes a value as JSON, and makes the file's folder if it must.
func Save(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("cannot save the report: %w", err)
	}
	return writeFile(path, append(data, '\n'))
}

// SavePage writes a report as an HTML page, and makes the file's folder if it must.
func SavePage(path string, report diff.Report) error {
	var page bytes.Buffer
	if err := comment.Write(&page, report, "html", false); err != nil {
		return fmt.Errorf("cannot draw the HTML page: %w", err)
	}
	return writeFile(path, page.Bytes())
}

func writeFile(path string, data []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot save the report: %w", err)
	}
	return nil
}

// localCommand shows the same report in a clone. It fetches first, since no branch holds a forge's merge commit.
func localCommand(report diff.Report, args []string) string {
	if !git.IsCommitID(report.Base) || !git.IsCommitID(report.Head) {
		return ""
	}
	command := fmt.Sprintf("git fetch origin %s && diffbot diff --base %.12s --head %.12s", report.Head, report.Base, report.Head)
	for _, arg := range args {
		command += " " + shellWord(arg)
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./:,+-][\w./:,+=@-]*$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
