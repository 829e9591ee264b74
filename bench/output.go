package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// check returns an error unless the output of a run is right.
func (c *command) check(output []byte) error {
	if c.changes != nil {
		if got := slices.Sorted(slices.Values(c.changes(output))); !slices.Equal(got, c.want) {
			return fmt.Errorf("found the changes %v, want %v", got, c.want)
		}
	}
	if c.verify == nil {
		return nil
	}
	var report diff.Report
	if err := json.Unmarshal(output, &report); err != nil {
		return err
	}
	return c.verify(report)
}

func hasOutcome(want diff.Outcome) func(diff.Report) error {
	return func(report diff.Report) error {
		if report.Outcome != want {
			return fmt.Errorf("the outcome is %q, want %q", report.Outcome, want)
		}
		return nil
	}
}

func allChanges(report diff.Report) []diff.Change {
	var changes []diff.Change
	for _, target := range report.Targets {
		changes = append(changes, target.Changes...)
	}
	return changes
}

func diffbotChanges(output []byte) []string {
	var report diff.Report
	if err := json.Unmarshal(output, &report); err != nil {
		return []string{err.Error()}
	}
	var changes []string
	for _, change := range allChanges(report) {
		changes = append(changes, change.Kind+"/"+change.Namespace+"/"+change.Name)
	}
	return changes
}

func changesOfKind(kind string) func(output []byte) []string {
	return func(output []byte) []string {
		return slices.DeleteFunc(diffbotChanges(output), func(change string) bool { return !strings.HasPrefix(change, kind+"/") })
	}
}

var kubectlHeader = regexp.MustCompile(`(?m)^diff .*\.([A-Z]\w+)\.([^.]*)\.(\S+)$`)

func kubectlChanges(output []byte) []string {
	var changes []string
	for _, match := range kubectlHeader.FindAllStringSubmatch(string(output), -1) {
		changes = append(changes, strings.Join(match[1:], "/"))
	}
	return changes
}
