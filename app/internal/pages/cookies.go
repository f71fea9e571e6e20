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
	name   string
	life   time.Duration
	secure bool
}

func newJar(name string, site *url.URL, secret string, life time.Duration) jar {
	keys := sha512.Sum512([]byte(name + " " + secret))
	secure := site.Scheme == "https"
	if secure { // so that no other host of the domain can set it
		name = "__Host-" + name
	}
	return jar{securecookie.New(keys[:32], keys[32:]).MaxAge(int(life.Seconds())).SetSerializer(securecookie.JSONEncoder{}), name, life, secure}
}

func (j jar) set(w http.ResponseWriter, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{Name: j.name, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: j.secure, SameSite: http.SameSiteLaxMode}) //nolint:gosec // It is Secure wherever the site is.
}

func (j jar) empty(w http.ResponseWriter) { j.set(w, "", -1) }

func put[T any](j jar, w http.ResponseWriter, value T) {
	encoded, _ := j.codec.Encode(j.name, value) // an empty one is refused when it comes back
	j.set(w, encoded, int(j.life.Seconds()))
}

func take[T any](j jar, r *http.Request) (value T, err error) {
	cookie, err := r.Cookie(j.name)
	if err == nil {
		err = j.codec.Decode(j.name, cookie.Value, &value)
	}
	return value, err
}
