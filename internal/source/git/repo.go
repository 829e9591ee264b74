// Package git reads revisions through the git program, without touching the user's checkout.
//
// [Open] finds a [Repo], which resolves revisions and lists what changed between two.
// [Repo.Tree] gives a commit as a file system that reads each file only when it is asked for,
// and [Tree.Working] the working tree. A [Fetcher] completes a shallow checkout, and a [Clone]
// takes single revisions of another repository.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// ErrNoRepository means that a folder is not inside a Git checkout.
var ErrNoRepository = errors.New("not inside a Git repository")

var foreignOwner = regexp.MustCompile(`(?:dubious ownership in repository at|unsafe repository) \(?('.*')`)

// A Repo is a Git repository on disk.
type Repo struct {
	// Root is the top of the checkout, with symlinks resolved.
	Root string
	// Offline keeps a submodule from fetching a commit that it lacks.
	Offline bool
	// env replaces this process's environment, unless it is nil.
	env []string
}

// Open returns the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := (&Repo{Root: dir}).run(ctx, []string{"LC_ALL=C"}, "rev-parse", "--show-toplevel")
	switch {
	case err == nil:
		return &Repo{Root: strings.TrimSuffix(out, "\n")}, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%w: the git program is not installed", ErrNoRepository)
	case strings.Contains(err.Error(), "not a git repository"):
		return nil, ErrNoRepository
	}
	// Git would run programs that the owner's configuration names, so only the user may lift this.
	if found := foreignOwner.FindStringSubmatch(err.Error()); found != nil {
		const advice = "another user owns the checkout, so Git refuses it. If you trust it, run: git config --global --add safe.directory"
		return nil, fmt.Errorf("%s %s", advice, found[1])
	}
	return nil, err
}

// command prepares git with extra environment variables. Git never prompts, and is killed
// together with its helpers when ctx ends.
func (r *Repo) command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = r.Root
	cmd.Env = slices.Concat(r.environ(), []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1"}, env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (r *Repo) environ() []string {
	if r.env == nil {
		return os.Environ()
	}
	return r.env
}

func (r *Repo) run(ctx context.Context, env []string, args ...string) (string, error) {
	out, err := r.pipe(ctx, nil, env, args...)
	return string(out), err
}

func (r *Repo) pipe(ctx context.Context, in io.Reader, env []string, args ...string) ([]byte, error) {
	cmd := r.command(ctx, env, args...)
	var stderr bytes.Buffer
	cmd.Stdin = in
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	message := firstMessage(stderr.String())
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("git %s: %w", args[0], context.Cause(ctx))
	case err != nil && message != "":
		return nil, fmt.Errorf("git %s: %s", args[0], message)
	case err != nil:
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
	return out, nil
}

// paths runs a command that ends each item with a NUL.
func (r *Repo) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := r.run(ctx, nil, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// firstMessage passes over warnings, and over a server's own words, which could repeat a credential.
func firstMessage(stderr string) string {
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		label, _, _ := strings.Cut(strings.ToLower(line), ":")
		if line != "" && label != "remote" && label != "warning" && label != "hint" {
			return strings.TrimPrefix(line, "fatal: ")
		}
	}
	return ""
}

// Remotes returns the URLs of the repository's remotes.
func (r *Repo) Remotes(ctx context.Context) []string {
	// Git fails when there is none.
	out, _ := r.run(ctx, nil, "config", "--get-regexp", `^remote\..*\.url$`)
	var urls []string
	for line := range strings.Lines(out) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		urls = append(urls, url)
	}
	return urls
}
