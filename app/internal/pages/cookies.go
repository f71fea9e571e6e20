package pages

import (
	"crypto/sha512"
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/securecookie"
)

// jar is one cookie that its holder can neither read nor change.
type jar struct {
	codec  *securecookie.SecureCookie
	cookie http.Cookie
}

func newJar(name string, site *url.URL, secret string, life time.Duration) jar {
	keys := sha512.Sum512([]byte(name + " " + secret))
	secure := site.Scheme == "https"
	if secure { // so that no other host of the domain can set it
		name = "__Host-" + name
	}
	return jar{
		securecookie.New(keys[:32], keys[32:]).MaxAge(int(life.Seconds())).SetSerializer(securecookie.JSONEncoder{}),
		http.Cookie{Name: name, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode}, //nolint:gosec // It is Secure wherever the site is.
	}
}

func put[T any](j jar, w http.ResponseWriter, value T) {
	j.cookie.Value, _ = j.codec.Encode(j.cookie.Name, value) // an empty one is refused when it comes back
	http.SetCookie(w, &j.cookie)
}

func take[T any](j jar, r *http.Request) (value T, err error) {
	cookie, err := r.Cookie(j.cookie.Name)
	if err == nil {
		err = j.codec.Decode(j.cookie.Name, cookie.Value, &value)
	}
	return value, err
}

func (j jar) empty(w http.ResponseWriter) {
	j.cookie.MaxAge = -1
	http.SetCookie(w, &j.cookie)
}
