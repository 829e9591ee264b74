package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A program is git, as it runs in one repository.
type program struct {
	// Root is the top of the checkout, with symlinks resolved.
	Root string
	// env replaces this process's environment, unless it is nil.
	env []string
}

// command prepares git, which never prompts, and is killed together with its helpers when ctx ends.
func (p program) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = p.Root
	cmd.Env = slices.Concat(p.environ(), []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1"})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func (p program) environ() []string {
	if p.env == nil {
		return os.Environ()
	}
	return p.env
}

func (p program) run(ctx context.Context, args ...string) (string, error) {
	out, err := p.pipe(ctx, nil, args...)
	return string(out), err
}

func (p program) pipe(ctx context.Context, in io.Reader, args ...string) ([]byte, error) {
	cmd := p.command(ctx, args...)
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
func (p program) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := p.run(ctx, args...)
	return strings.FieldsFunc(out, func(c rune) bool { return c == 0 }), err
}

// firstMessage passes over warnings, and over a server's own words, which could repeat a credential.
func firstMessage(stderr string) string {
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		label, _, _ := strings.Cut(strings.ToLower(line), ":")
		if line != "" && !slices.Contains([]string{"remote", "warning", "hint"}, label) {
			return strings.TrimPrefix(line, "fatal: ")
		}
	}
	return ""
}

// with returns the repository with more settings, given as key=value. They go in the environment,
// where neither a process list nor a file shows them.
func (r *Repo) with(settings ...string) *Repo {
	env := slices.Clone(r.environ())
	count := 0
	for _, variable := range env {
		if value, found := strings.CutPrefix(variable, "GIT_CONFIG_COUNT="); found {
			count, _ = strconv.Atoi(value)
		}
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	return &Repo{program: program{Root: r.Root, env: append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", count))}}
}

// without drops the variables that start with any of prefixes.
func without(env []string, prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}

// withoutRepository drops the variables by which Git points a hook to its repository.
func withoutRepository(env []string) []string {
	return without(env, "GIT_DIR=", "GIT_WORK_TREE=", "GIT_INDEX_FILE=", "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY=")
}
