package gitops

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// SplitAddress reads a remote's address whose path ends in OWNER/NAME, as those of forges do. The host
// is empty for a local path. A URL that has no host is refused.
func SplitAddress(address string) (host, owner, name string, ok bool) {
	// A password may hold characters that a URL may not, and isn't needed.
	address = urlCredentials.ReplaceAllString(address, "://")
	endpoint, err := transport.NewEndpoint(address)
	_, rest, isURL := strings.Cut(address, "://")
	if err != nil && isURL { // as in ssh://host:owner/name
		endpoint, err = transport.NewEndpoint(rest)
	}
	if err != nil || (isURL && endpoint.Host == "") {
		return "", "", "", false
	}
	isPath := !isURL && endpoint.Protocol == "file"
	if isPath {
		endpoint.Path = address // not made absolute, since the current folder has no bearing on it
	}
	parts := strings.Split(strings.TrimSuffix(endpoint.Path, "/"), "/")
	if len(parts) < 2 {
		return "", "", "", false
	}
	owner, name = parts[len(parts)-2], strings.TrimSuffix(parts[len(parts)-1], ".git")
	switch {
	case !isPlainName(owner) || !isPlainName(name):
		return "", "", "", false
	case isPath && len(parts) > 2 && isPlainName(parts[0]): // a URL without its scheme
		return parts[0], owner, name, true
	case strings.ContainsAny(endpoint.Protocol, "+-."): // a remote helper's host may be an alias
		return "", owner, name, true
	}
	return endpoint.Host, owner, name, true
}

func isPlainName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	return name != "" && strings.Trim(name, allowed) == ""
}

// isLocalPath reports whether git takes an address for a path on this machine.
func isLocalPath(address string) bool {
	before, _, hasColon := strings.Cut(address, ":")
	return !hasColon || strings.Contains(before, "/")
}

func withoutLogin(address string) string { return urlCredentials.ReplaceAllString(address, "://") }

// resolveAddress returns a submodule's address. One that starts with ./ or ../ is relative to its parent's.
func resolveAddress(parent, address string) string {
	if !strings.HasPrefix(address, "./") && !strings.HasPrefix(address, "../") {
		return address
	}
	root := 0 // where the parent's path starts
	if scheme, rest, isURL := strings.Cut(parent, "://"); isURL {
		host, _, _ := strings.Cut(rest, "/")
		root = len(scheme + "://" + host)
		parent = parent[:root] + "/" + strings.TrimPrefix(parent[root:], "/")
	} else if !isLocalPath(parent) {
		root = strings.Index(parent, ":") + 1
	}
	return parent[:root] + path.Join(parent[root:], address)
}

// overHTTP returns an address as an HTTP URL. As a CI job does, it turns an SSH address on the origin's host into one.
func overHTTP(address string, origin *url.URL) (*url.URL, error) {
	endpoint, err := transport.NewEndpoint(address)
	switch {
	case err != nil:
	case endpoint.Protocol == "http" || endpoint.Protocol == "https":
		return url.Parse(address)
	case (endpoint.Protocol == "ssh" || endpoint.Protocol == "git") && strings.EqualFold(endpoint.Host, origin.Hostname()):
		return &url.URL{Scheme: origin.Scheme, Host: origin.Host, Path: path.Join("/", endpoint.Path)}, nil
	}
	return nil, fmt.Errorf("the server fetches only over HTTP, and can't use %q", withoutLogin(address))
}
