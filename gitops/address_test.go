package gitops

import (
	"fmt"
	"testing"
)

// Nothing is contacted here: the addresses are only read.
func TestSplitAddress(t *testing.T) {
	const refused = ""
	for address, want := range map[string]string{
		"git@ghe.example:acme/shop.git":                 "ghe.example acme/shop",
		"ghe.example:acme/shop":                         "ghe.example acme/shop",
		"git@ghe.example:/acme/shop.git":                "ghe.example acme/shop",
		"git@ghe.example:2222:acme/shop.git":            "ghe.example acme/shop",
		"git@ghe.example:22/shop.git":                   "ghe.example 22/shop",
		"org-12@ghe.example-work:acme/shop.git":         "ghe.example-work acme/shop",
		"ssh://git@ghe.example:22/acme/my.shop":         "ghe.example acme/my.shop",
		"ssh://git@ghe.example:acme/shop.git":           "ghe.example acme/shop",
		"git://ghe.example/acme/shop.git":               "ghe.example acme/shop",
		"https://u:p@ghe.example/acme/shop.git/":        "ghe.example acme/shop",
		"https://u:p%zz#^@ghe.example/acme/shop":        "ghe.example acme/shop",
		"http://127.0.0.1:8080/mirror/a_b/shop.git.git": "127.0.0.1 a_b/shop.git",
		"ghe.example/acme/shop":                         "ghe.example acme/shop",
		"git+ssh://git@alias/acme/shop.git":             " acme/shop",
		"/srv/acme/shop.git":                            " acme/shop",
		"/srv/with:colon/acme/shop":                     " acme/shop",
		"~/acme/shop":                                   " acme/shop",
		"acme/shop":                                     " acme/shop",
		"":                                              refused,
		"shop.git":                                      refused,
		"/shop.git":                                     refused,
		"git@ghe.example:shop.git":                      refused,
		"file:///srv/acme/shop.git":                     refused,
		"https://ghe.example/shop":                      refused,
		"https://ghe.example/acme/shop?tab=readme":      refused,
		"https://ghe.example/ac me/shop":                refused,
	} {
		got := refused
		if host, owner, name, ok := SplitAddress(address); ok {
			got = fmt.Sprint(host, " ", owner, "/", name)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
