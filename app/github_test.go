package app

import (
	"fmt"
	"testing"
)

// Nothing is contacted here: these are only the addresses that would be.
func TestGitHubsAddresses(t *testing.T) {
	for given, want := range map[[2]string]string{
		{"", ""}:                                   "https://github.com https://api.github.com",
		{"https://ghe.example/", ""}:               "https://ghe.example https://ghe.example/api/v3",
		{"", "https://ghe.example/api/v3/"}:        "https://ghe.example https://ghe.example/api/v3",
		{"https://acme.ghe.com", ""}:               "https://acme.ghe.com https://api.acme.ghe.com",
		{"http://a.example", "http://b.example/x"}: "http://a.example http://b.example/x",
	} {
		t.Setenv("WAVEGATE_GITHUB_URL", given[0])
		t.Setenv("WAVEGATE_GITHUB_API_URL", given[1])
		var g GitHub
		if g.locate(&environment{}); g.URL+" "+g.APIURL != want {
			t.Errorf("%q: got %+v", given, g)
		}
	}
}

func TestRemoteAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"git@ghe.example:acme/shop.git":          "[ghe.example acme shop]",
		"ssh://git@ghe.example:22/acme/my.shop":  "[ghe.example acme my.shop]",
		"https://u:p@ghe.example/acme/shop.git/": "[ghe.example acme shop]",
		"/srv/acme/shop.git":                     "[ acme shop]",
	} {
		if m := remoteAddress.FindStringSubmatch(address); m == nil || fmt.Sprint(m[1:]) != want {
			t.Errorf("%s: got %q", address, m)
		}
	}
}
