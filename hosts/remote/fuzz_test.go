package remote

import (
	"cmp"
	"net"
	"net/url"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func FuzzSSHAddress(f *testing.F) {
	for _, text := range []string{
		"box", "me@box.test:2200", "me@corp.test@box", "[2001:db8::7]:22", "me@[2001:db8::7]", "fe80::1%eth0",
		"me:§@box", "box:§", "-oProxyCommand=x", "a,b", "$(§)", "box:0",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const secret = "hunter2"
		text = strings.ReplaceAll(text, "§", secret)
		a, err := ParseAddress(text)
		if err != nil {
			if strings.Contains(err.Error(), secret) {
				t.Fatalf("the error quotes the text: %v", err)
			}
			return
		}
		for _, part := range []string{cmp.Or(a.User, "me"), a.Host, cmp.Or(a.Port, "22")} {
			// After the "a" it is no keyword. The characters are the patterns of known_hosts.
			if quoted, _ := syntax.Quote("a"+part, syntax.LangBash); quoted != "a"+part || part[0] == '-' || strings.ContainsAny(part, ",*?!|") {
				t.Fatalf("%q has the part %q, which is more than a word", text, part)
			}
		}
		if again, err := ParseAddress(a.HostPort()); err != nil || again != (Address{Host: a.Host, Port: a.Port}) {
			t.Fatalf("%+v became %+v, %v", a, again, err)
		}
		// A URL has no bare IPv6 address, and writes a zone another way.
		if u, err := url.Parse("ssh://" + text); err == nil && !strings.Contains(text, "%") && net.ParseIP(text[strings.LastIndexByte(text, '@')+1:]) == nil {
			if want := (Address{u.User.Username(), u.Hostname(), u.Port()}); a != want {
				t.Fatalf("%q is %+v; net/url finds %+v", text, a, want)
			}
		}
	})
}
