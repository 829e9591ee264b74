package forge

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const requestTimeout = 30 * time.Second

// HTTPClient returns a client that sends a header with a credential to the endpoints' servers, and to
// no other. The forges' own libraries would send it along any redirect.
// Nil roots stand for the system's certificate authorities.
func HTTPClient(roots *x509.CertPool, header, credential string, endpoints ...*url.URL) *http.Client {
	next := &http.Transport{
		Proxy: http.ProxyFromEnvironment, IdleConnTimeout: requestTimeout,
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true,
	}
	return &http.Client{Transport: authorizer{header, credential, endpoints, next}, Timeout: requestTimeout}
}

// Bearer returns the Authorization header for a token. Without a token it is empty, and is not sent.
func Bearer(token string) string {
	if token == "" {
		return ""
	}
	return "Bearer " + token
}

type authorizer struct {
	header, credential string
	endpoints          []*url.URL
	next               http.RoundTripper
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del(a.header)
	isEndpoint := slices.ContainsFunc(a.endpoints, func(endpoint *url.URL) bool {
		return request.URL.Scheme == endpoint.Scheme && request.URL.Host == endpoint.Host
	})
	if isEndpoint && a.credential != "" {
		request.Header.Set(a.header, a.credential)
	}
	return a.next.RoundTrip(request)
}
