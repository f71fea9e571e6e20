package egress

import (
	"net/netip"
	"strings"
	"testing"
)

func rulesOf(t *testing.T, entries string) Rules {
	t.Helper()
	rules, err := Parse(strings.Fields(entries))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestOnlyListedHostsMayBeAskedFor(t *testing.T) {
	rules := rulesOf(t, "default *.corp.example Mirror.example:8443 10.1.0.0/16 [::1]:4873")
	for _, c := range []struct {
		host string
		port uint16
		want bool
	}{
		{"pypi.org", 443, true}, {"PyPI.org.", 80, true}, {"pypi.org", 22, false}, {"pypi.org.example", 443, false}, {"notpypi.org", 443, false}, {"a.pypi.org", 443, false},
		{"a.b.corp.example", 443, true}, {"corp.example", 443, false}, {"evilcorp.example", 443, false}, {"mirror.example", 8443, true}, {"mirror.example", 443, false},
		{"10.1.2.3", 443, true}, {"::ffff:10.1.2.3", 443, true}, {"10.1.2.3", 5432, false}, {"10.2.0.1", 443, false}, {"::1", 4873, true}, {"::1", 80, false}, {"", 443, false}, {"pypi.org", 0, false},
	} {
		if got := rules.AllowsHost(c.host, c.port); got != c.want {
			t.Errorf("%s:%d: got %v", c.host, c.port, got)
		}
	}
	if rulesOf(t, "none").AllowsHost("pypi.org", 443) || !rulesOf(t, "*").AllowsHost("any.example", 443) || rulesOf(t, "*").AllowsHost("any.example", 25) {
		t.Error("none or * is misread")
	}
	for _, entry := range []string{"https://a.example", "a.example/path", "a.example:0", "a.example:http", "10.0.0.0/33", "10.0.0", "a.*.example", "**", ":80"} {
		if _, err := Parse([]string{entry}); err == nil {
			t.Errorf("%q was taken", entry)
		}
	}
}

func TestPrivateAddressesMustBeListed(t *testing.T) {
	anyHost, listing := rulesOf(t, "*"), rulesOf(t, "10.1.0.0/16 127.0.0.1:4873")
	for want, addresses := range map[bool]string{
		true: "1.1.1.1 151.101.0.223 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101",
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.8.8.8 168.63.129.16 169.254.169.254 172.16.0.1 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1
			255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:127.0.0.1 ::ffff:169.254.169.254 64:ff9b::a00:1 64:ff9b:1::1 2001::1 2002:a00:1:: fd00:ec2::254 fe80::1 fec0::1 ff02::1 2606:4700::1%eth0`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := anyHost.AllowsAddress(netip.MustParseAddr(address), 443); got != want {
				t.Errorf("%s: got %v", address, got)
			}
		}
	}
	for address, want := range map[string]bool{"10.1.2.3:8443": true, "10.2.0.1:443": false, "127.0.0.1:4873": true, "127.0.0.1:80": false} {
		if at := netip.MustParseAddrPort(address); listing.AllowsAddress(at.Addr(), at.Port()) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
