package fetch

import (
	"context"
	"net/http/httptrace"
	"net/netip"
	"sync/atomic"
)

// This file records whether a download reached a private address, which decides where the [Cache] keeps it.

// sharedAddressSpace is that of carrier-grade NAT, which VPNs such as Tailscale use.
var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

// isPrivate reports whether a stranger cannot reach an address.
func isPrivate(target netip.AddrPort) bool {
	address := target.Addr().Unmap()
	return !address.IsGlobalUnicast() || address.IsPrivate() || sharedAddressSpace.Contains(address)
}

// routeKey holds whether any request of one download, such as a redirect, led to a private address.
// That travels in the context, since libraries send some of those requests.
type routeKey struct{}

func withRoute(ctx context.Context) context.Context {
	return context.WithValue(ctx, routeKey{}, new(atomic.Bool))
}

func markPrivate(ctx context.Context) {
	if private, ok := ctx.Value(routeKey{}).(*atomic.Bool); ok {
		private.Store(true)
	}
}

func reachedPrivate(ctx context.Context) bool {
	private, ok := ctx.Value(routeKey{}).(*atomic.Bool)
	return ok && private.Load()
}

// recordConnection returns a context for a request that this process connects for.
func (g *guard) recordConnection(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(connection httptrace.GotConnInfo) {
		address, err := netip.ParseAddrPort(connection.Conn.RemoteAddr().String())
		if err != nil || g.isPrivate(address) {
			markPrivate(ctx)
		}
	}})
}
