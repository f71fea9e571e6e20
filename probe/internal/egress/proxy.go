package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/netutil"
)

const maxConnections, maxRefusals = 256, 5

// Proxy is an HTTP proxy that enforces Rules for one command.
type Proxy struct {
	rules    Rules
	resolve  func(ctx context.Context, network, host string) ([]netip.Addr, error)
	upstream func(*url.URL) (*url.URL, error)

	mu       sync.Mutex
	refusals []string
}

// NewProxy returns a proxy for the rules. It forwards through the machine's own proxy, if one is
// set.
func NewProxy(rules Rules) *Proxy {
	return &Proxy{
		rules:    rules,
		resolve:  net.DefaultResolver.LookupNetIP,
		upstream: httpproxy.FromEnvironment().ProxyFunc(),
	}
}

// Serve answers until ctx ends, and then cuts every connection.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler:           p,
		ReadHeaderTimeout: time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          quiet(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(netutil.LimitListener(listener, maxConnections))
}

// quiet returns a logger that discards everything, so that a command can't write to wavegate's log.
func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

// Refusals returns the messages for the first few requests that were refused.
func (p *Proxy) Refusals() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refusals)
}

// route says how to reach one host: at the addresses that were checked, or through the machine's
// own proxy.
type route struct {
	addrs    []netip.AddrPort
	upstream *url.URL
}

type refusal string

func (r refusal) Error() string { return string(r) }

// find checks a target against the rules, and returns its route. It resolves only an allowed name,
// so that a DNS query can't leak data. It resolves it only once, so that a second answer can't
// differ from the one that was checked.
func (p *Proxy) find(ctx context.Context, target *url.URL) (way route, err error) {
	port, err := strconv.ParseUint(cmp.Or(target.Port(), "80"), 10, 16)
	if err != nil || !p.rules.AllowsHost(target.Hostname(), uint16(port)) {
		return way, refusal(fmt.Sprintf(
			"wavegate: setup may not reach %.100q, which the operator's WAVEGATE_SETUP_HOSTS doesn't list",
			target.Host))
	}
	way.upstream, err = p.upstream(target)
	if err != nil {
		return way, errors.New("the machine's own proxy setting is invalid") // the error would quote its password
	}
	addrs, err := p.resolve(ctx, "ip", target.Hostname())
	for _, addr := range addrs {
		if p.rules.AllowsAddress(addr, uint16(port)) {
			way.addrs = append(way.addrs, netip.AddrPortFrom(addr.Unmap(), uint16(port)))
		}
	}
	if len(way.addrs) < len(addrs) && (len(way.addrs) == 0 || way.upstream != nil) {
		return way, refusal(fmt.Sprintf("wavegate: setup may not reach %.100q, "+
			"which has a private address that the operator's WAVEGATE_SETUP_HOSTS doesn't list", target.Host))
	} else if way.upstream != nil && (err == nil || p.rules.names(target.Hostname())) {
		// The upstream proxy may resolve names that this machine can't.
		return way, nil
	}
	return way, err
}

// dial connects to the host or, if there is one, to the upstream proxy.
func (r route) dial(ctx context.Context, _, _ string) (conn net.Conn, err error) {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	if r.upstream != nil {
		return dialer.DialContext(ctx, "tcp",
			net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), r.upstream.Scheme)))
	}
	err = errors.New("the host has no address")
	for _, addr := range r.addrs {
		conn, err = dialer.DialContext(ctx, "tcp", addr.String())
		if err == nil {
			break
		}
	}
	return conn, err
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := &url.URL{Scheme: r.URL.Scheme, Host: r.URL.Host}
	if r.Method == http.MethodConnect {
		target.Scheme = "https"
	} else if target.Scheme != "http" {
		http.Error(w, "this is a proxy: ask for an http:// address, or CONNECT", http.StatusBadRequest)
		return
	}
	way, err := p.find(r.Context(), target)
	if no, refused := errors.AsType[refusal](err); refused {
		p.mu.Lock()
		if len(p.refusals) < maxRefusals && !slices.Contains(p.refusals, string(no)) {
			p.refusals = append(p.refusals, string(no))
		}
		p.mu.Unlock()
		http.Error(w, string(no), http.StatusForbidden)
		return
	}
	if err == nil && r.Method == http.MethodConnect {
		err = way.tunnel(r.Context(), w, target.Host)
	} else if err == nil {
		// A redirect goes back to the command, which must ask for its address anew.
		transport := &http.Transport{
			DialContext:        way.dial,
			Proxy:              http.ProxyURL(way.upstream),
			DisableKeepAlives:  true,
			DisableCompression: true,
		}
		(&httputil.ReverseProxy{
			Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorLog: quiet(),
		}).ServeHTTP(w, r)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

// tunnel serves a CONNECT request. It returns an error only if it hasn't written a response yet.
func (r route) tunnel(ctx context.Context, w http.ResponseWriter, host string) error {
	far, err := r.dial(ctx, "", "")
	if err != nil {
		return err
	}
	defer func() { _ = far.Close() }()
	defer context.AfterFunc(ctx, func() { _ = far.Close() })()
	stream := io.ReadWriter(far)
	if r.upstream != nil {
		stream, err = r.askUpstream(far, host)
		if err != nil {
			return err
		}
	}
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer func() { _ = near.Close() }()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(stream, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, stream)
	return nil
}

// askUpstream opens a tunnel to host through the machine's own proxy.
func (r route) askUpstream(conn net.Conn, host string) (io.ReadWriter, error) {
	if r.upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname(), MinVersion: tls.VersionTLS12})
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: host}, Host: host, Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	answers := bufio.NewReader(conn)
	response, err := http.ReadResponse(answers, request) //nolint:bodyclose // Its body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the machine's own proxy answered %d", response.StatusCode)
	}
	return struct {
		io.Reader
		io.Writer
	}{answers, conn}, err
}
