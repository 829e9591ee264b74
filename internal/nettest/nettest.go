// Package nettest keeps a test from reaching the hosts that its manifests name, such as the registries of images.
package nettest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
)

// Isolate sends each request for a host other than loopback to a proxy that refuses it, and lets this process ask
// no name server. Call it before any request is sent, as net/http reads the proxy's address only once.
func Isolate(setenv func(key, value string)) {
	proxy := start()
	for key, value := range map[string]string{"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1"} {
		setenv(key, value)
		setenv(strings.ToUpper(key), value)
	}
}

// start returns the proxy's address.
var start = sync.OnceValue(func() string {
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("a test asks no name server")
	}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotImplemented)
	})).URL
})
