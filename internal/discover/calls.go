package discover

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
)

var (
	// throwawayCluster matches what a job uses to start a cluster for its tests.
	throwawayCluster = regexp.MustCompile(`kind-action|setup-kind|kind create|k3d|minikube|k3s-helm`)
	// idleFlags have no effect on the objects of a release.
	idleFlags  = regexp.MustCompile(` --((timeout|history-max)[ =]\S+|(wait-for-jobs|wait|atomic|debug|cleanup-on-fail|hide-notes)\b\S*)`)
	identifier = regexp.MustCompile(`\w[\w-]*`)
	assignment = regexp.MustCompile(`(?m)^\s*(?:export\s+)?(\w+)=(.*)$`)
)

// editedCalls warns of each workflow in which a call of helm that deploys is new or edited. No target shows what that does.
func editedCalls(x *graph.Explorer) []finding.Warning {
	changed := slices.DeleteFunc(slices.Sorted(maps.Keys(x.Change.Paths)), func(name string) bool {
		return !workflowFile.MatchString(name) || x.Config.Excludes(name)
	})
	// A call may only move to another file.
	var before []string
	for _, name := range changed {
		before = append(before, deployingCalls(x.Change.Base, name)...)
	}
	var warnings []finding.Warning
	for _, name := range changed {
		isNew := func(call string) bool { return !slices.Contains(before, call) }
		if slices.ContainsFunc(deployingCalls(x.Change.Head, name), isNew) {
			warnings = append(warnings, finding.EditedHelmCall.Warn(name, ""))
		}
	}
	return warnings
}

// deployingCalls returns a text for each call that installs, upgrades or uninstalls. It changes with all that the workflow
// tells of the call.
func deployingCalls(r *files.Revision, name string) []string {
	var workflow yaml.Node
	if yaml.Unmarshal(r.Summary(name).Text, &workflow) != nil {
		return nil
	}
	defined := map[string][]string{}
	addDefinitions(defined, &workflow)
	digest := func(variable string) string {
		parts := []string{strings.Join(strings.Fields(variable), "")}
		if words := identifier.FindAllString(variable, -1); len(words) > 0 {
			parts = append(parts, defined[words[len(words)-1]]...)
		}
		return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, parts)))
	}
	var calls []string
	repositories := map[string]string{}
	for _, job := range jobsOf(&workflow) {
		if slices.ContainsFunc(scalars(job), throwawayCluster.MatchString) {
			continue
		}
		for _, args := range helmCommands(job, digest) {
			release, installs := parseInstall(args)
			switch {
			case addsRepository(args):
				repositories[args[2]] = args[3]
			case installs || slices.Contains(args, "uninstall") && !slices.Contains(args, "plugin"):
				alias, _, _ := strings.Cut(release.Chart, "/")
				calls = append(calls, idleFlags.ReplaceAllString(strings.Join(args, " "), "")+" "+repositories[alias])
			}
		}
	}
	return calls
}

// jobsOf returns what is under jobs, or else at the top, where GitLab has them.
func jobsOf(workflow *yaml.Node) []*yaml.Node {
	if len(workflow.Content) == 0 {
		return nil
	}
	top := workflow.Content[0].Content
	for i := 0; i+1 < len(top); i += 2 {
		if top[i].Value == "jobs" {
			return top[i+1].Content
		}
	}
	return top
}

// addDefinitions collects, by name, the values of keys and of shell variables below a node.
func addDefinitions(defined map[string][]string, node *yaml.Node) {
	for _, match := range assignment.FindAllStringSubmatch(node.Value, -1) {
		defined[match[1]] = append(defined[match[1]], match[2])
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key := node.Content[i-1].Value
			defined[key] = append(defined[key], scalars(child)...)
		}
		addDefinitions(defined, child)
	}
}

func scalars(node *yaml.Node) []string {
	if node.Kind == yaml.ScalarNode {
		return []string{node.Value}
	}
	var all []string
	for _, child := range node.Content {
		all = append(all, scalars(child)...)
	}
	return all
}
