package git

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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
