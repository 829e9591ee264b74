package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	connectLimit = 10 * time.Second
	answerLimit  = 20 * time.Second
)

var (
	errLinkLocal = errors.New("link-local addresses are refused")

	// Two clouds have their metadata service outside the link-local ranges.
	metadataServices = map[netip.Addr]bool{netip.MustParseAddr("fd00:ec2::254"): true, netip.MustParseAddr("100.100.100.200"): true}

	hostName = regexp.MustCompile(`^\w[\w.-]*$`)
	// Other programs read a name such as 0x7f.1 as an address.
	endsInNumber = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

	defaultPorts = map[string]string{"http": "80", "https": "443", "ssh": "22", "git": "9418"}
)

// A guard is the one way to the network. It keeps a manifest from printing what a cloud's metadata
// service tells the runner, and lets a host that does not answer be waited for only once.
type guard struct {
	refuses   func(netip.AddrPort) bool
	isPrivate func(netip.AddrPort) bool
	transport *http.Transport
	// silent maps the origin of a host that gave no answer to that error.
	silent sync.Map
}

func newGuard() *guard {
	g := &guard{refuses: isLinkLocal, isPrivate: isPrivate}
	dialer := &net.Dialer{Timeout: connectLimit, Control: g.control}
	g.transport = &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           dialer.DialContext,
		ForceAttemptHTTP2:     true,
		TLSHandshakeTimeout:   connectLimit,
		ResponseHeaderTimeout: answerLimit,
		MaxIdleConnsPerHost:   8,
	}
	return g
}

func isLinkLocal(target netip.AddrPort) bool {
	address := target.Addr().Unmap().WithZone("")
	return address.IsLinkLocalUnicast() || metadataServices[address]
}

// control sees the very address that a socket is about to connect to.
func (g *guard) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil || g.refuses(target) {
		return errLinkLocal
	}
	return nil
}

// check guards a connection that a proxy or Git will make, and returns the host's addresses.
// A name that does not resolve here passes, since a proxy or SSH's configuration may know it.
func (g *guard) check(ctx context.Context, target *url.URL) ([]netip.Addr, error) {
	host := target.Hostname()
	_, err := netip.ParseAddr(host)
	if err != nil && (!hostName.MatchString(host) || endsInNumber.MatchString(host)) {
		return nil, fmt.Errorf("%q is not a host name", host)
	}
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	number, _ := strconv.ParseUint(port(target), 10, 16)
	if len(addresses) == 0 {
		markPrivate(ctx) // A name that only they can resolve counts as private.
	}
	for i, address := range addresses {
		addresses[i] = address.Unmap()
		endpoint := netip.AddrPortFrom(addresses[i], uint16(number))
		if g.refuses(endpoint) {
			return nil, errLinkLocal
		}
		if g.isPrivate(endpoint) {
			markPrivate(ctx)
		}
	}
	return addresses, nil
}

// RoundTrip implements [http.RoundTripper], so it sees each redirect too.
func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.wasSilent(request.URL); err != nil {
		return nil, err
	}
	if proxy, _ := g.transport.Proxy(request); proxy != nil {
		if _, err := g.check(request.Context(), request.URL); err != nil {
			return nil, err
		}
	} else {
		request = request.WithContext(g.recordConnection(request.Context()))
	}
	response, err := g.transport.RoundTrip(request)
	_, plainHTTP := errors.AsType[tls.RecordHeaderError](err)
	if err == nil || plainHTTP || errors.Is(err, errLinkLocal) {
		return response, err
	}
	return nil, g.failed(request.URL, err)
}

// failed returns the error for a host that could not be reached, and remembers one that took time.
func (g *guard) failed(target *url.URL, cause error) error {
	err := &downError{cause}
	network, ok := errors.AsType[net.Error](cause)
	timedOut := ok && network.Timeout()
	if timedOut || errors.Is(cause, errTooSlow) {
		g.silent.Store(origin(target), err)
	}
	return err
}

func (g *guard) wasSilent(target *url.URL) error {
	stored, _ := g.silent.Load(origin(target))
	err, _ := stored.(error)
	return err
}

func origin(address *url.URL) string {
	return address.Scheme + "://" + net.JoinHostPort(address.Hostname(), port(address))
}

func port(address *url.URL) string { return cmp.Or(address.Port(), defaultPorts[address.Scheme]) }
