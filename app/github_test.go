package app

import (
	"errors"
	"fmt"
	"testing"

	"wavegate/fixtures"
	"wavegate/gitops"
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

func TestTheRemoteMustBeOnGitHubsHost(t *testing.T) {
	t.Setenv("GH_REPO", "")
	sample := fixtures.NewRepo(t, nil)
	for address, want := range map[string]string{
		"git@ghe.example:acme/shop.git":      "acme shop false",
		"git@ghe.example-work:acme/shop.git": "acme shop false",
		"/srv/acme/shop.git":                 "acme shop false",
		"https://other.example/acme/shop":    "  true",
		"../acme/shop":                       "  true",
		"git@ghe.example:shop.git":           "  true",
	} {
		sample.Git("remote", "set-url", "origin", address)
		owner, name, err := Clone{Dir: sample.Dir}.repoOn(t.Context(), "ghe.example")
		_, refused := errors.AsType[*gitops.InputError](err)
		if got := fmt.Sprint(owner, " ", name, " ", refused); got != want {
			t.Errorf("%s: got %q (%v), want %q", address, got, err, want)
		}
	}
}
