package egress

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// serve starts a proxy for which every name leads to the loopback. It returns its address.
func serve(t *testing.T, entries string, upstream *url.URL, asked chan<- string) *url.URL {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{rules: rulesOf(t, entries), upstream: func(*url.URL) (*url.URL, error) { return upstream, nil }}
	p.resolve = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		asked <- host
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	go p.Serve(t.Context(), listener)
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

func get(t *testing.T, proxy *url.URL, address string) string {
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy), TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(http.StatusText(response.StatusCode), " ", string(body))
}

func TestTheProxyKeepsToItsRules(t *testing.T) {
	registry := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "//"+strings.Replace(r.Host, "registry", "other", 1), http.StatusFound)
		}
		fmt.Fprint(w, "a package")
	})
	for _, server := range []*httptest.Server{httptest.NewServer(registry), httptest.NewTLSServer(registry)} {
		defer server.Close()
		address := strings.Replace(server.URL, "127.0.0.1", "registry.test", 1)
		_, name, _ := strings.Cut(address, "://")
		asked := make(chan string, 99)
		listing := serve(t, name+" 127.0.0.1", nil, asked)
		for _, c := range []struct {
			proxy         *url.URL
			address, want string
		}{
			{listing, address, "OK a package"},
			{serve(t, name+" 127.0.0.1", listing, asked), address, "OK a package"},
			{serve(t, name, nil, asked), address, "Forbidden"}, // a listed name with a private address
			{serve(t, name, listing, asked), address, "Forbidden"},
			{listing, address + "/away", "Forbidden"},
			{listing, server.URL, "Forbidden"},
		} {
			if got := get(t, c.proxy, c.address); !strings.Contains(got, c.want) {
				t.Errorf("%s: got %q, want %q", c.address, got, c.want)
			}
		}
		for len(asked) > 0 {
			if host := <-asked; host != "registry.test" {
				t.Errorf("%s was looked up", host)
			}
		}
	}
}
