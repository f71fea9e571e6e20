// Package egress is the proxy through which a setup command reaches the network, and its rules.
package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lazy"
)

// registries are what the entry "default" stands for.
var registries = []string{
	"proxy.golang.org", "sum.golang.org", "storage.googleapis.com", // where Go's proxy sends large modules from
	"registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com",
	"pypi.org", "files.pythonhosted.org",
	"index.crates.io", "static.crates.io",
	"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org",
	"rubygems.org", "index.rubygems.org", "api.nuget.org", "repo.packagist.org",
}

// Rules say what may be reached. The zero Rules allow nothing.
type Rules []rule

// rule is a name, or else a range of addresses.
type rule struct {
	name  string // may start with *
	addrs netip.Prefix
	port  uint16 // 0 for ports 80 and 443
}

var hostName = lazy.Regexp(`^(\*|(\*\.)?([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*)$`)

// Parse reads entries such as example.com, *.example.com:8443, 10.1.2.3:4873, 10.0.0.0/8, *,
// default and none.
func Parse(entries []string) (rules Rules, err error) {
	for _, entry := range entries {
		entry = strings.ToLower(entry)
		switch entry {
		case "none":
		case "default":
			for _, name := range registries {
				rules = append(rules, rule{name: name})
			}
		default:
			r, ok := parseRule(entry)
			if !ok {
				return nil, fmt.Errorf("%q is no host, address or range", entry)
			}
			rules = append(rules, r)
		}
	}
	return rules, nil
}

func parseRule(entry string) (r rule, ok bool) {
	if host, port, err := net.SplitHostPort(entry); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		entry, r.port = host, uint16(number)
		if err != nil || number == 0 {
			return r, false
		}
	}
	if addr, err := netip.ParseAddr(entry); err == nil {
		r.addrs = netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen())
	} else if prefix, err := netip.ParsePrefix(entry); err == nil {
		r.addrs = prefix
	} else {
		r.name = strings.TrimSuffix(entry, ".")
		return r, hostName.MatchString(r.name)
	}
	return r, true
}

// AllowsHost reports whether a name or an address may be asked for.
func (rules Rules) AllowsHost(host string, port uint16) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	addr, err := netip.ParseAddr(host)
	return slices.ContainsFunc(rules, func(r rule) bool {
		switch {
		case port == 0, r.port != port && (r.port != 0 || (port != 80 && port != 443)):
			return false
		case r.name == "*":
			return true
		case r.name == "" || err == nil:
			return r.addrs.Contains(addr.Unmap())
		}
		domain, wild := strings.CutPrefix(r.name, "*")
		return host == r.name || (wild && strings.HasSuffix(host, domain))
	})
}

// AllowsAddress reports whether an allowed host may be reached at an address: one that is public,
// or listed.
func (rules Rules) AllowsAddress(addr netip.Addr, port uint16) bool {
	return isPublic(addr) ||
		slices.ContainsFunc(rules, func(r rule) bool {
			return r.addrs.Contains(addr.Unmap()) && (r.port == 0 || r.port == port)
		})
}

// names reports whether a host is listed by its exact name, and not by a pattern.
func (rules Rules) names(host string) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return strings.EqualFold(r.name, host) })
}

// ListsLoopback reports whether anything on the machine's own loopback may be reached.
func (rules Rules) ListsLoopback() bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return r.addrs.Addr().IsLoopback() })
}

// special lists the ranges that netip treats as public, but that are reserved or lead to other
// addresses.
var special = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
	"198.51.100.0/24", "203.0.113.0/24",
	"240.0.0.0/4", "168.63.129.16/32", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
}

func isPublic(addr netip.Addr) bool {
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	addr = addr.Unmap()
	if in("64:ff9b::/96") { // NAT64 leads to the address in its last four bytes
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || in("2000::/3")) &&
		!slices.ContainsFunc(special, in)
}
