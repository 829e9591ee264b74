package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
)

// Access is the most that a client may do.
type Access int

// A client can always read.
const (
	ReadOnly Access = iota
	DryRun
)

// ErrWriteBlocked is what a request gets that the guard does not let out.
var ErrWriteBlocked = errors.New("diffbot blocked its own request, which could have changed the cluster")

// Guard returns a copy of config whose transport refuses every request beyond access.
// The copy has no client-side rate limit: callers bound their concurrency instead.
func Guard(config *rest.Config, access Access) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.WarningHandlerWithContext = warningHandler{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return guard{next, access} })
	return config
}

type guard struct {
	next   http.RoundTripper
	access Access
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet && request.Header.Get("Upgrade") == "" {
		return g.next.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	if g.access == DryRun && isDryRun(request) {
		return g.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, fmt.Errorf("%w: %s %s", ErrWriteBlocked, request.Method, request.URL.Path)
}

func isDryRun(request *http.Request) bool {
	all := []string{metav1.DryRunAll}
	switch request.Method {
	case http.MethodPost, http.MethodPut, http.MethodPatch:
		return slices.Equal(request.URL.Query()["dryRun"], all)
	case http.MethodDelete:
		// When a delete has a body, the server ignores the URL's option and really deletes.
		if request.Body == nil {
			return false
		}
		body, err := io.ReadAll(request.Body)
		_ = request.Body.Close()
		request.Body = io.NopCloser(bytes.NewReader(body))
		var options metav1.DeleteOptions
		return err == nil && json.Unmarshal(body, &options) == nil && slices.Equal(options.DryRun, all)
	}
	return false
}

type warningsKey struct{}

// CollectWarnings returns a context under which a guarded client adds the server's warnings to a list.
func CollectWarnings(ctx context.Context, into *[]string) context.Context {
	return context.WithValue(ctx, warningsKey{}, into)
}

// warningHandler replaces client-go's, which would log warnings unmasked.
type warningHandler struct{}

func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if into, ok := ctx.Value(warningsKey{}).(*[]string); ok && !slices.Contains(*into, text) {
		*into = append(*into, text)
	}
}
