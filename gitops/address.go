package gitops

import (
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
