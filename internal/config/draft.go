package config

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/secret"
)

const (
	commentWidth   = 110
	noGaps         = "diffbot found nothing in this repository that needs a setting."
	droppedLogins  = "A login was removed from a URL below. Give it to diffbot outside this file."
	withoutEntries = "No entry mends these:"
)

// Draft returns a configuration with the settings of an existing one, which may be empty, and a comment on each gap.
// The entries of a fix are comments too, placed so that each loads once its "# " is removed.
// scrub takes the secrets out of a text.
func Draft(existing []byte, gaps []finding.Gap, scrub func(string) string) ([]byte, error) {
	comments := gapComments(gaps, func(text string) string { return plain.Line(secret.DropCredentials(scrub(text))) })
	settings, err := settingsOf(withoutComments(existing, comments))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if dropLogins(settings) {
		out.WriteString(comment(droppedLogins))
	}
	if !hasKey(settings, "version") {
		out.WriteString("version: 1\n")
	}
	for _, key := range slices.Sorted(maps.Keys(comments)) {
		if key != "" && !hasKey(settings, key) {
			settings.Content = append(settings.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, nothing())
		}
	}
	writeComment(&out, settings.HeadComment)
	for pair := range slices.Chunk(settings.Content, 2) {
		if err := writeSetting(&out, pair[0], pair[1], comments[pair[0].Value]); err != nil {
			return nil, err
		}
	}
	writeComment(&out, settings.FootComment)
	switch {
	case len(gaps) == 0:
		out.WriteString("\n" + comment(noGaps))
	case comments[""] != "":
		out.WriteString("\n" + comment(withoutEntries) + comments[""])
	}
	if _, fault := Parse(out.Bytes()); fault != nil {
		return nil, fmt.Errorf("the settings of %s cannot be written out again: %w", FileName, fault.Err)
	}
	return out.Bytes(), nil
}

// gapComments returns the lines for each key, and under "" those of the gaps that have no fix.
// Gaps with one cause and one advice share a comment.
func gapComments(gaps []finding.Gap, clean func(string) string) map[string]string {
	type reason struct {
		cause string
		fix   finding.Fix
	}
	var reasons []reason
	subjects, entries := map[reason][]string{}, map[reason][]string{}
	for _, gap := range gaps {
		// Scrubbing may have spoilt an entry.
		usable := slices.DeleteFunc(strings.Split(gap.Fix.Entries, "\n"), func(entry string) bool {
			return entry == "" || !loads(gap.Fix.Key, clean(entry))
		})
		r := reason{cause: strings.TrimSuffix(clean(gap.Cause), ".")}
		if len(usable) > 0 {
			r.fix = finding.Fix{Key: gap.Fix.Key, Advice: gap.Fix.Advice}
		}
		if subjects[r] == nil {
			reasons = append(reasons, r)
		}
		subjects[r] = append(subjects[r], clean(gap.Subject))
		entries[r] = append(entries[r], usable...)
	}
	comments := map[string]string{}
	for _, r := range reasons {
		slices.Sort(subjects[r])
		names := slices.Compact(subjects[r])
		listed := plain.List(names)
		if r.fix.Key == "" {
			// No entry names the rest.
			listed = strings.Join(names, ", ")
		}
		text := comment(listed + ": " + r.cause + ". " + r.fix.Say("uncomment what follows"))
		slices.Sort(entries[r])
		for _, entry := range slices.Compact(entries[r]) {
			text += "# - " + clean(entry) + "\n"
		}
		comments[r.fix.Key] += text
	}
	return comments
}

// comment wraps a text. Its two signs keep it a comment where a whole block is uncommented at once.
func comment(text string) string {
	const sign = "##"
	var lines string
	line := sign
	for word := range strings.FieldsSeq(text) {
		if line != sign && len(line)+len(word) >= commentWidth {
			lines += line + "\n"
			line = sign
		}
		line += " " + word
	}
	return lines + line + "\n"
}

// withoutComments removes the lines that an earlier draft has left, and that would otherwise be there twice.
func withoutComments(existing []byte, comments map[string]string) []byte {
	ours := map[string]bool{comment(noGaps): true, comment(withoutEntries): true}
	for _, text := range comments {
		for line := range strings.Lines(text) {
			ours[line] = true
		}
	}
	var kept []byte
	for line := range bytes.Lines(manifest.UTF8(existing)) {
		if !ours[strings.TrimRight(string(line), "\r\n")+"\n"] {
			kept = append(kept, line...)
		}
	}
	return kept
}

// settingsOf returns the top mapping of a file, with the comments around it.
func settingsOf(content []byte) (*yaml.Node, error) {
	document, fault := onlyDocument(content)
	if fault != nil {
		return nil, fmt.Errorf("%s: %w", FileName, fault.Err)
	}
	if document == nil {
		return &yaml.Node{}, nil
	}
	settings := document.Content[0]
	settings.HeadComment = strings.TrimSpace(document.HeadComment + "\n" + settings.HeadComment)
	settings.FootComment = strings.TrimSpace(settings.FootComment + "\n" + document.FootComment)
	return settings, nil
}

func hasKey(settings *yaml.Node, key string) bool {
	for pair := range slices.Chunk(settings.Content, 2) {
		if pair[0].Value == key {
			return true
		}
	}
	return false
}

// dropLogins reports whether a URL had one.
func dropLogins(settings *yaml.Node) (dropped bool) {
	eachNode(settings, func(n *yaml.Node) {
		for _, text := range []*string{&n.Value, &n.HeadComment, &n.LineComment, &n.FootComment} {
			without := secret.DropCredentials(*text)
			dropped = dropped || without != *text
			*text = without
		}
	})
	return dropped
}

func nothing() *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"} }

func writeComment(out *bytes.Buffer, lines string) {
	if lines != "" {
		out.WriteString(lines + "\n")
	}
}

// writeSetting writes one key. Where suggestions follow, its list gets a form that they can continue.
func writeSetting(out *bytes.Buffer, key, value *yaml.Node, suggestions string) error {
	// A list that two keys share is written twice, so that an entry is added to only one.
	if value.Kind == yaml.AliasNode && value.Alias.Kind == yaml.SequenceNode {
		value = &yaml.Node{Kind: yaml.SequenceNode, Content: value.Alias.Content}
	}
	if suggestions != "" {
		if key.LineComment == "" {
			key.LineComment = value.LineComment
		}
		value.Style, value.LineComment = 0, ""
		if len(value.Content) == 0 {
			value = nothing()
		}
	}
	if out.Len() > 0 && suggestions != "" {
		out.WriteString("\n")
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}); err != nil {
		return err
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	out.WriteString(suggestions)
	return nil
}
