package fetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An index is the part of a Helm repository's index.yaml that finds an archive.
type index struct {
	Entries map[string][]indexEntry
}

type indexEntry struct {
	Version, Digest string
	URLs            []string
}

func (f *Fetcher) fetchChart(ctx context.Context, ref Ref) (archive, error) {
	repository, err := parseHTTP(ref.URL)
	if err != nil {
		return archive{}, err
	}
	login, err := f.logins.forRepository(repository)
	if err != nil {
		return archive{}, err
	}
	repository.User = nil
	indexURL := repository.JoinPath("index.yaml")
	content, err := f.downloadOnce(ctx, indexURL.String(), login, false)
	if errors.Is(err, errTooSlow) {
		return archive{}, &downError{err}
	}
	if err != nil {
		return archive{}, fmt.Errorf("index.yaml: %w", err)
	}
	entry, err := findChart(content, ref.Chart, ref.Version)
	if err != nil {
		return archive{}, err
	}
	target, err := indexURL.Parse(entry.URLs[0])
	if err != nil {
		return archive{}, errors.New("index.yaml gives the chart an invalid URL")
	}
	if target.RawQuery == "" && origin(target) == origin(repository) {
		target.RawQuery = repository.RawQuery
	}
	chart, err := f.fetchEntry(ctx, entry, target, login)
	chart.Version = entry.Version
	chart.private = chart.private || login != nil || holdsLogin(repository)
	return chart, err
}

func (c *client) fetchEntry(ctx context.Context, entry indexEntry, target *url.URL, login *basicLogin) (archive, error) {
	if target.Scheme+"://" == ociScheme {
		path, tag, tagged := strings.Cut(target.Path, ":")
		if !tagged {
			tag = entry.Version
		}
		return c.fetchOCI(ctx, Ref{Kind: OCI, URL: ociScheme + target.Host + path, Revision: tag})
	}
	wanted := "sha256:" + strings.ToLower(strings.TrimPrefix(entry.Digest, "sha256:"))
	data, cached := c.cache.Get(wanted)
	if !cached {
		got, err := c.get(ctx, login.client(c.guard), target, identityEncoding)
		if err != nil {
			return archive{}, err
		}
		data = got.body
	}
	digest := digestOf(data)
	if entry.Digest != "" && digest != wanted {
		return archive{}, errDigest
	}
	return archive{pin: pin{Digest: digest, Chart: true}, data: data}, nil
}

// findChart returns the entry for a version, or for the highest one in a range.
func findChart(content []byte, chart, wanted string) (indexEntry, error) {
	entries, err := chartEntries(content, chart)
	if err != nil {
		return indexEntry{}, err
	}
	entries = slices.DeleteFunc(entries, func(entry indexEntry) bool { return len(entry.URLs) == 0 })
	if len(entries) == 0 {
		return indexEntry{}, fmt.Errorf("the repository has no chart %s", chart)
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	version, err := highest(versions, wanted)
	if err != nil {
		return indexEntry{}, err
	}
	return entries[slices.Index(versions, version)], nil
}

func chartEntries(content []byte, chart string) ([]indexEntry, error) {
	var section map[string][]indexEntry
	if yaml.Unmarshal(chartSection(content, chart), &section) == nil && len(section[chart]) > 0 {
		return section[chart], nil
	}
	decode := yaml.Unmarshal
	if json.Valid(content) {
		decode = json.Unmarshal
	}
	var whole index
	if decode(content, &whole) != nil || whole.Entries == nil {
		return nil, errors.New("index.yaml is not the index of a Helm repository")
	}
	return whole.Entries[chart], nil
}

// chartSection cuts one chart out of an index that is laid out as Helm writes it.
// Parsing all of a large index takes seconds and a gigabyte.
func chartSection(content []byte, chart string) []byte {
	_, entries, _ := bytes.Cut(content, []byte("entries:\n"))
	heading := "  " + chart + ":\n"
	var section []byte
	for line := range bytes.Lines(entries) {
		inside := bytes.HasPrefix(line, []byte("   ")) || bytes.HasPrefix(line, []byte("  -"))
		text := bytes.TrimSpace(line)
		switch {
		case section == nil && string(line) != heading:
		case section == nil || inside || len(text) == 0 || text[0] == '#':
			section = append(section, line...)
		default:
			return section
		}
	}
	return section
}
