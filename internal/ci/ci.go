// Package ci is diffbot as a GitHub Action.
//
// [CI] reads the inputs and the event, works out which two commits the event is about, has a
// [Runner] compare them, and publishes the report: log, annotations, outputs, job summary and
// comment. [Post] publishes a report that another job saved.
package ci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/summary"
)

// Env is the process's surroundings.
type Env struct {
	Getenv         func(string) string
	Stdout, Stderr io.Writer
}

// A Runner makes the report. If it fails, it still returns as much of one as it has.
type Runner func(context.Context, Request) (diff.Report, error)

// A Request is what to compare, and how. An input that was not given is left empty.
type Request struct {
	// Dir is the workspace. Paths and CRDs are as the user wrote them, relative to it.
	Dir         string
	Paths, CRDs []string
	// Base and Head are commits, both present in Dir.
	Base, Head string
	// BaseTip is the newest known commit of the branch that Head is to join. It is Base, unless Base
	// is where Head branched off. The author chooses that one, so only BaseTip may grant permissions.
	BaseTip string
	Mode    string
	// At most one of KubeconfigPath, which is absolute, and KubeconfigContent is set.
	KubeconfigPath                               string
	KubeconfigContent                            []byte
	Context, KubeVersion                         string
	Force, EnableHelm, RemoteBases, FullRecreate bool
	// Fork is set unless Head is known to come from the repository itself.
	Fork bool
}

// CI runs the Action and returns its exit status. Whatever fails is published as the report's
// error, so that an earlier comment does not go on standing for the new commit.
func CI(ctx context.Context, env Env, run Runner) int {
	job := newJob(env)
	in, inputErr := job.inputs()
	subject, subjectErr := job.subject(ctx)

	var report diff.Report
	err := errors.Join(inputErr, subjectErr)
	if err == nil {
		report, err = job.compare(ctx, subject, in.request, run)
	}
	if err != nil && report.Error == "" {
		report.Error = err.Error()
	}
	report.SchemaVersion, report.PullRequest = diff.SchemaVersion, subject.pull.Number
	if report.Targets == nil {
		report.Targets = []diff.Target{}
	}

	job.logReport(report, in)
	job.annotate(report)
	path, saveErr := job.save(report)
	if err := errors.Join(saveErr, job.publish(ctx, report, path, subject.pull, in, job.excuse)); err != nil {
		return job.fail(err)
	}
	status := summary.ExitStatus(report, in.failOn)
	if status == summary.ExitChanged {
		job.runner.Errorf("The step fails because the input fail-on names these changes: %s.", strings.Join(in.failOn.Matches(report), ", "))
	}
	return status
}

const noBaseWarning = "Nothing was compared: this push has no previous commit, and its own is already on the default branch, as with a tag or a first push."

func (j *job) compare(ctx context.Context, s subject, request Request, run Runner) (diff.Report, error) {
	found, err := j.commits(ctx, s)
	if errors.Is(err, errNoBase) {
		j.runner.Noticef("%s", noBaseWarning)
		return diff.Report{Head: s.head, Warnings: []string{noBaseWarning}}, nil
	}
	if err != nil {
		return diff.Report{}, fmt.Errorf("cannot tell which commits to compare: %w", err)
	}
	request.Base, request.Head, request.BaseTip, request.Fork = found.base, found.head, found.baseTip, s.fork
	report, err := run(ctx, request)
	report.Base, report.Head = request.Base, request.Head
	return report, err
}
