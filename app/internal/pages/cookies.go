package pages

import (
	"crypto/sha512"
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/securecookie"
)

// secureCookie reads and writes one encrypted and signed cookie.
type secureCookie struct {
	codec  *securecookie.SecureCookie
	name   string
	ttl    time.Duration
	secure bool
}

func newSecureCookie(name string, site *url.URL, secret string, ttl time.Duration) secureCookie {
	keys := sha512.Sum512([]byte(name + " " + secret))
	secure := site.Scheme == "https"
	if secure { // the prefix keeps other hosts of the domain from setting the cookie
		name = "__Host-" + name
	}
	return secureCookie{
		securecookie.New(keys[:32], keys[32:]).MaxAge(int(ttl.Seconds())).SetSerializer(securecookie.JSONEncoder{}),
		name, ttl, secure,
	}
}

func (c secureCookie) set(w http.ResponseWriter, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // It is Secure wherever the site is.
		Name:     c.name,
		Value:    value,
		Path:     "/",
		MaxAge:   seconds,
		HttpOnly: true,
		Secure:   c.secure,
		SameSite: http.SameSiteLaxMode,
	})
}

func (c secureCookie) clear(w http.ResponseWriter) { c.set(w, "", -1) }

func writeCookie[T any](c secureCookie, w http.ResponseWriter, value T) {
	encoded, _ := c.codec.Encode(c.name, value) // on failure the value is empty, which readCookie rejects
	c.set(w, encoded, int(c.ttl.Seconds()))
}

func readCookie[T any](c secureCookie, r *http.Request) (value T, err error) {
	cookie, err := r.Cookie(c.name)
	if err == nil {
		err = c.codec.Decode(c.name, cookie.Value, &value)
	}
	return value, err
}
