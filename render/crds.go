package render

import (
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/helm"
)

// DefinedGroups returns the API groups that a chart and its dependencies may hold CRDs for.
// It renders nothing, and returns none for a chart that cannot be read. The cache keeps the answer
// for a published chart, so that a later run need not open it.
func (r *Renderer) DefinedGroups(ctx context.Context, request Request) []string {
	if request.NoCharts != "" {
		return nil
	}
	source := request.Source
	if groups, known := r.recallGroups(source, r.fetcher.KnownDigest(ctx, source.From, request.NoRemote != "")); known {
		return groups
	}
	job, access, ok := r.openChart(ctx, request)
	if !ok {
		return nil
	}
	if groups, known := r.recallGroups(source, job.Digest); known {
		return groups
	}
	// A dependency that is not in the archive may be another next time.
	isWhole := true
	mount := access.Mount
	access.Mount = func(ctx context.Context, ref fetch.Ref) (fs.FS, error) {
		isWhole = false
		return mount(ctx, ref)
	}
	groups, err := helm.DefinedGroups(ctx, r.workers, access, job)
	isFixedByDigest := isWhole && job.Packaged && job.Digest != ""
	if err == nil && isFixedByDigest && !access.Private() {
		r.fetcher.Cache().Put(groupsKey(source, job.Digest), []byte(strings.Join(groups, " ")))
	}
	return groups
}

func (r *Renderer) recallGroups(source deployer.Source, digest string) (groups []string, known bool) {
	if digest == "" {
		return nil, false
	}
	text, known := r.fetcher.Cache().Get(groupsKey(source, digest))
	return strings.Fields(string(text)), known
}

// groupsKey needs another number when [helm.DefinedGroups] comes to give other answers.
func groupsKey(source deployer.Source, digest string) string {
	return fmt.Sprintf("groups 1 %s %q %q %t %+v", digest, source.Path, source.From.MediaType, source.From.FirstLayer, source.Artifact)
}

// ShippedCRDs returns the CRDs under files/ in a chart and its dependencies that may define a kind,
// and none for a chart that cannot be read.
func (r *Renderer) ShippedCRDs(ctx context.Context, request Request, kind string) []*manifest.Manifest {
	job, access, ok := r.openChart(ctx, request)
	if !ok {
		return nil
	}
	crds, _ := helm.ShippedCRDs(ctx, r.workers, access, job, kind)
	return crds
}
