package render

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/fetch"
)

// Downloads say what a build fetched: its source, and what that names, such as bases and dependencies.
type Downloads struct {
	// Served are the refs that were opened, and NotFound those that their repository says it lacks.
	Served, NotFound []fetch.Ref
	// Warnings are about what came from the cache and may be out of date.
	Warnings []finding.Warning
	Remarks  []string

	// outage means that a download failed with no answer on whether its files exist.
	outage bool
}

// Join returns the downloads of two builds.
func (d Downloads) Join(other Downloads) Downloads {
	return Downloads{
		Served:   slices.Concat(d.Served, other.Served),
		NotFound: slices.Concat(d.NotFound, other.NotFound),
		Warnings: slices.Concat(d.Warnings, other.Warnings),
		Remarks:  slices.Concat(d.Remarks, other.Remarks),
	}
}

// NewlyMissing reports whether a build asks for a chart or a tag that does not exist, from a repository that serves
// the base. Without that proof, the repository may only be hiding it from a stranger.
func (d Downloads) NewlyMissing(base Downloads) bool {
	return slices.ContainsFunc(d.NotFound, func(ref fetch.Ref) bool {
		return !slices.Contains(base.NotFound, ref) && slices.ContainsFunc(base.Served, ref.SameRepository)
	})
}

func (d *Downloads) record(ref fetch.Ref, files fetch.Files, err error) {
	if errors.As(err, new(*fetch.NotFoundError)) {
		d.NotFound = append(d.NotFound, ref)
	}
	if err != nil {
		d.recordOutage(err)
		return
	}
	d.Served = append(d.Served, ref)
	d.recordStale(ref.String(), files.Stale)
	if files.WrongDigest {
		const format = "The index.yaml of %s gives a wrong digest for %s %s. Neither Helm nor Flux checks it, so the chart was rendered as it is served."
		d.Remarks = append(d.Remarks, fmt.Sprintf(format, fetch.Redact(ref.URL), ref.Chart, files.Version))
	}
}

func (d *Downloads) recordOutage(err error) {
	isAnswer := errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*fetch.NotFoundError)) || errors.As(err, new(*fetch.UnsupportedError))
	if err != nil && !isAnswer {
		d.outage = true
	}
}

func (d *Downloads) recordStale(name string, stale *fetch.Stale) {
	if stale != nil {
		cause := secret.DropCredentials(fmt.Sprint(stale.Cause))
		d.Warnings = append(d.Warnings, finding.StaleCache.Warn(secret.DropCredentials(name), cause, stale.Age()))
	}
}
