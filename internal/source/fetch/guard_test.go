package fetch

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"testing"
)

// Nothing here is aimed at a link-local address. The rule is checked on its own, and its wiring
// with a rule that refuses one of the test's servers.
func TestLinkLocalAddressesAreRefusedBeforeAnyConnection(t *testing.T) {
	home(t, "")
	for address, refused := range map[string]bool{
		"169.254.0.1:80": true, "[fe80::1%eth0]:80": true, "[::ffff:169.254.0.1]:80": true, "[fd00:ec2::254]:80": true,
		"127.0.0.1:80": false, "10.0.0.1:443": false, "[fd00::1]:80": false,
	} {
		if got := newFetcher(t, Options{}).guard.refuses(netip.MustParseAddrPort(address)); got != refused {
			t.Errorf("%s: refused is %v", address, got)
		}
	}

	forbidden := newServer(t)
	forbidden.publish(t, "1.0.0")
	redirector := newServer(t)
	redirector.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, forbidden.URL+r.URL.String(), http.StatusFound)
		return true
	})
	f := newFetcher(t, Options{})
	f.guard.refuses = func(target netip.AddrPort) bool { return target.String() == forbidden.host }
	refs := append(forbidden.refs("1.0.0"), redirector.refs("1.0.0")...)
	refs = append(refs, Ref{Kind: Git, URL: "ssh://git@" + forbidden.host + "/a"}, Ref{Kind: Git, URL: "git://" + forbidden.host + "/a"})
	for _, ref := range refs {
		if _, err := f.Open(t.Context(), ref, false); !errors.Is(err, errLinkLocal) {
			t.Errorf("%s gives %v", ref, err)
		}
	}
	for _, s := range []*server{forbidden, redirector} {
		if _, err := f.Download(t.Context(), s.URL+"/charts/index.yaml", false); !errors.Is(err, errLinkLocal) {
			t.Errorf("a download gives %v", err)
		}
	}
	if requests := forbidden.taken(); len(requests) > 0 {
		t.Errorf("%s was requested", requests[0].URL)
	}
}

func TestAProxyIsUsedAndIsNoWayAroundTheGuard(t *testing.T) {
	home(t, "")
	proxy := newServer(t)
	proxy.set("/a", []byte("proxied"))
	allowed := newServer(t)
	forbidden := newServer(t)
	f := newFetcher(t, Options{})
	f.guard.refuses = func(target netip.AddrPort) bool { return target.String() == forbidden.host }
	f.guard.transport.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.host})
	if got, err := f.Download(t.Context(), allowed.URL+"/a", false); string(got.Content) != "proxied" {
		t.Errorf("got %q, %v", got.Content, err)
	}
	if _, err := f.Download(t.Context(), forbidden.URL+"/a", false); !errors.Is(err, errLinkLocal) {
		t.Errorf("got %v", err)
	}
}

func TestOtherSpellingsOfAnAddressAreNoHostNames(t *testing.T) {
	for _, host := range []string{"2130706433", "0x7f000001", "127.1", "0177.0.0.1", "-oProxyCommand"} {
		if _, err := newGuard().check(t.Context(), &url.URL{Scheme: "http", Host: host}); err == nil {
			t.Errorf("%s passes", host)
		}
	}
}
