package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"wavegate/fixtures/hub"
)

// The proxy ends TLS, and gives each request to the next of two servers.
func TestSignInBehindAnHTTPSProxyWithTwoServers(t *testing.T) {
	skipIfShort(t, "it starts two servers")
	onBoth(t, nil, func(t *testing.T, s *site) {
		var (
			servers [2]atomic.Pointer[node]
			turn    atomic.Int32
		)
		proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			at := turn.Add(1) % 2
			r.SetURL(must(url.Parse(servers[at].Load().address)))
			if at == 0 { // proxies differ in whether they strip the base path
				r.Out.URL.Path = strings.TrimPrefix(r.Out.URL.Path, "/gate")
			}
		}})
		defer proxy.Close()
		s.openPages("")
		public := proxy.URL + "/gate"
		s.env["WAVEGATE_PUBLIC_URL"] = public
		s.hub.With(func(state *hub.State) { state.Callback = public + "/signed-in" })
		s.start()
		servers[0].Store(s.node)
		servers[1].Store(s.launch(s.command("serve"), "WAVEGATE_ROLE=receiver"))
		page := s.check(s.Branch("wave/1-feature", featureProof, feature()), "success").DetailsURL
		newVisitor := func() guest {
			g := newGuest(t)
			g.Transport = proxy.Client().Transport
			return g
		}

		for _, revoking := range []int{0, http.StatusBadGateway} {
			s.fail(&hub.Fault{Route: "DELETE /applications/{client}/token", Times: 1, Status: revoking})
			person, thief := newVisitor(), newVisitor()
			shown := person.ask(public+"/sign-in?next="+url.QueryEscape(strings.TrimPrefix(page, public)), nil)
			holds(t, shown, "<200> at "+page, "Approved", `action="/gate/decide"`)
			cookie := person.Jar.Cookies(must(url.Parse(public)))[0].String()
			holds(t, cookie, "__Host-wavegate-session=")
			for range servers {
				holds(t, thief.ask(page, nil, "Cookie", cookie), "<200>")
				holds(t, person.ask(public+"/repos/77/rows/1/rerun", csrfOf(shown), "Sec-Fetch-Site", "cross-site"), "<403>")
				turn.Add(1)
			}
			holds(t, person.ask(public+"/sign-out", csrfOf(shown), "Sec-Fetch-Site", "same-origin"), "<401> at "+public+"/ ")
			for range servers {
				holds(t, thief.ask(page, nil, "Cookie", cookie), "<401>")
			}
			for range servers {
				holds(t, thief.ask(public+"/repos/77/rows/1/rerun", csrfOf(shown), "Cookie", cookie), "<401>")
			}
		}
		equal(t, "reviews", s.reviews(), 1)
	})
}
