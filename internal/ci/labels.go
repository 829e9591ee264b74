package ci

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

const (
	labelPrefix = "diffbot:"
	// acceptLabel lets a pull request pass with whatever is found in it.
	acceptLabel = labelPrefix + "accepted"
)

// Accepted reports whether a pull request has the label diffbot:accepted. It asks the forge,
// because a job that is run again gets its first event, with the labels of that time.
func Accepted(ctx context.Context, provider Provider, pullRequest int) (bool, error) {
	ctx, cancel := forgeContext(ctx)
	defer cancel()
	thread, err := provider.Thread(pullRequest)
	if err != nil {
		return false, err
	}
	labels, err := thread.Labels(ctx)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, acceptLabel) }), nil
}

// labelOutcome keeps one label for the outcome. Where the token may not, it only warns.
func labelOutcome(ctx context.Context, provider Provider, event Event, outcome diff.Outcome) error {
	label := labelPrefix + string(outcome)
	err := replaceOutcomeLabel(ctx, provider, event, label)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("cannot set the label %s: %w", label, err)
	if mayNotWrite(err) {
		provider.Log(Warning, err.Error())
		return nil
	}
	return err
}

func replaceOutcomeLabel(ctx context.Context, provider Provider, event Event, label string) error {
	ctx, cancel := forgeContext(ctx)
	defer cancel()
	thread, err := provider.Thread(event.PullRequest)
	if err != nil {
		return err
	}
	labels, err := thread.Labels(ctx)
	if err != nil {
		return err
	}
	// A label names no commit, so it is set only while this one is known to be the head.
	head, err := thread.Head(ctx)
	isSuperseded := event.Head != "" && head != event.Head
	if err != nil || isSuperseded {
		return err
	}
	// The old label goes first: if a call fails, no label is better than a wrong one.
	for _, old := range labels {
		if !isOutcomeLabel(old) || strings.EqualFold(old, label) {
			continue
		}
		if err := thread.RemoveLabel(ctx, old); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(labels, func(old string) bool { return strings.EqualFold(old, label) }) {
		return nil
	}
	return thread.AddLabel(ctx, label)
}

func isOutcomeLabel(label string) bool {
	name, ours := strings.CutPrefix(strings.ToLower(label), labelPrefix)
	return ours && slices.Contains(diff.Outcomes, diff.Outcome(name))
}
