package fetch

import (
	"context"
	"net/http/httptrace"
	"net/netip"
	"slices"
	"sync/atomic"
)

// sharedAddressSpace is that of carrier-grade NAT, which VPNs such as Tailscale use.
var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

// isPrivate reports whether a stranger cannot reach an address.
func isPrivate(target netip.AddrPort) bool {
	address := target.Addr().Unmap()
	return !address.IsGlobalUnicast() || address.IsPrivate() || sharedAddressSpace.Contains(address)
}

// A route records whether any request of one download, such as a redirect, led to a private address.
// It travels in the context, since libraries send some of those requests.
type route struct{ private atomic.Bool }

type routeKey struct{}

func withRoute(ctx context.Context) context.Context {
	return context.WithValue(ctx, routeKey{}, &route{})
}

func markPrivate(ctx context.Context) {
	if r, ok := ctx.Value(routeKey{}).(*route); ok {
		r.private.Store(true)
	}
}

func reachedPrivate(ctx context.Context) bool {
	r, ok := ctx.Value(routeKey{}).(*route)
	return ok && r.private.Load()
}

// recordAddresses is for a connection that a proxy or Git makes. A name that only they can resolve counts as private.
func (g *guard) recordAddresses(ctx context.Context, addresses []netip.AddrPort) {
	if len(addresses) == 0 || slices.ContainsFunc(addresses, g.isPrivate) {
		markPrivate(ctx)
	}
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
