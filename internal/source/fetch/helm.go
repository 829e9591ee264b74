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

// An indexEntry is the part of a Helm repository's index.yaml that finds an archive.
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
	listing, err := f.downloadOnce(ctx, indexURL.String(), login, false)
	if errors.Is(err, errTooSlow) {
		return archive{}, &downError{err}
	}
	if err != nil {
		return archive{}, fmt.Errorf("index.yaml: %w", err)
	}
	entry, err := findChart(listing.Content, ref.Chart, ref.Version)
	if err != nil && listing.Stale != nil {
		// The server's own index may have it by now.
		return archive{}, fmt.Errorf("index.yaml: %w", listing.Stale.Cause)
	}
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
	var chart archive
	if target.Scheme+"://" == ociScheme {
		chart, err = f.fetchFromRegistry(ctx, ref, entry, target)
	} else {
		chart, err = f.fetchArchive(ctx, ref, entry, target, login.forChart(target))
	}
	chart.Version = entry.Version
	chart.private = chart.private || login != nil || holdsLogin(repository)
	chart.stale = listing.Stale
	return chart, err
}

func (c *client) fetchFromRegistry(ctx context.Context, ref Ref, entry indexEntry, target *url.URL) (archive, error) {
	path, tag, tagged := strings.Cut(target.Path, ":")
	if !tagged {
		tag = entry.Version
	}
	address := ociScheme + target.Host + path
	if ref.HTTPOnly {
		const format = "index.yaml points to %s, and the deployer follows no oci:// URL in an index. Name that registry as the source"
		return archive{}, &UnsupportedError{fmt.Sprintf(format, address)}
	}
	chart, err := c.fetchOCI(ctx, Ref{Kind: OCI, URL: address, Revision: tag})
	if missing, ok := errors.AsType[*NotFoundError](err); ok {
		// The index lists it, and the registry may show it only to a login.
		err = missing.cause
	}
	return chart, err
}

// fetchArchive goes by the URL. The index's digest only confirms an earlier download of the same version.
func (c *client) fetchArchive(ctx context.Context, ref Ref, entry indexEntry, target *url.URL, login *basicLogin) (archive, error) {
	listed := "sha256:" + strings.ToLower(strings.TrimPrefix(entry.Digest, "sha256:"))
	if known := c.cache.recall(ctx, pinned(ref, pin{Version: entry.Version})); known != nil && known.Digest == listed {
		known.WrongDigest = false
		return *known, nil
	}
	got, err := c.get(ctx, login.client(c.transport), target, identityEncoding)
	if err != nil {
		return archive{}, err
	}
	digest := digestOf(got.body)
	return archive{pin: pin{Digest: digest, Chart: true, WrongDigest: entry.Digest != "" && digest != listed}, data: got.body}, nil
}

// findChart returns the entry for a version, or for the highest one in a range.
func findChart(content []byte, chart, wanted string) (indexEntry, error) {
	entries, err := chartEntries(content, chart)
	if err != nil {
		return indexEntry{}, err
	}
	entries = slices.DeleteFunc(entries, func(entry indexEntry) bool { return len(entry.URLs) == 0 })
	if len(entries) == 0 {
		return indexEntry{}, &NotFoundError{fmt.Errorf("the repository has no chart %s", chart)}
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
	var whole struct{ Entries map[string][]indexEntry }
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
		isBlank := len(text) == 0 || text[0] == '#'
		switch {
		case section == nil && string(line) != heading:
		case section == nil || inside || isBlank:
			section = append(section, line...)
		default:
			return section
		}
	}
	return section
}
