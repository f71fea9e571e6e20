package pages

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/netip"
	"net/url"

	"wavegate/app/internal/forge"
)

// Local returns the pages for the machine's own user, who needs no sign-in. Workers and branches can
// reach them too, so a decision needs config.Secret.
// Serve them only on a loopback address.
func Local(config Config) http.Handler {
	all := forge.Rights{Read: true, Write: true}
	user := &viewer{
		CSRF:   rand.Text(),
		rights: func(context.Context, forge.RepoRef, bool) (forge.Rights, error) { return all, nil },
		listed: func(context.Context) (func(int64) forge.Rights, error) {
			return func(int64) forge.Rights { return all }, nil
		},
	}
	s := newSite(config, "")
	s.authenticate = func(*http.Request) (*viewer, error) { return user, nil }
	pages := s.handler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Check the Host header against DNS rebinding: any site can point its own name at the
		// loopback.
		if !IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "These pages answer only to localhost.", http.StatusForbidden)
			return
		}
		pages.ServeHTTP(w, r)
	})
}

// IsLoopback reports whether a host can only be this machine.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}
