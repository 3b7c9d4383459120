package forward

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// FuzzEditedHeader covers the fields that are edited as text. net/http reads
// the rest of a reply, and is the judge of these before and after.
func FuzzEditedHeader(f *testing.F) {
	for _, value := range []string{
		"a=b; Domain=example.test; Path=/; HttpOnly", "a=b;domain = .localhost;DOMAIN", "a=1; agent-up-proxy=2;Berth=3; b=\"4\"", "=berth=1", ".AspNetCore.Session=1",
		"http://localhost:5000/a?b#c", "//127.0.0.1:5000", "HTTPS://[::1]:5000?a", "http://web.shop.localhost:5000/", "http://localhost:5001/", "/a//localhost:5000",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.Trim(value, " \t") // As it is when a field is read.
		checkSetCookie(t, value)
		checkCookies(t, value)
		checkLocation(t, value)
	})
}

func isBerths(cookie *http.Cookie) bool {
	name := strings.ToLower(cookie.Name)
	return strings.HasPrefix(name, "berth") || strings.HasPrefix(name, "agent-up-")
}

func checkSetCookie(t *testing.T, value string) {
	want, err := http.ParseSetCookie(value)
	if err != nil || strings.ContainsAny(value, "\r\n") {
		return
	}
	if reserved := isBerths(want) || strings.HasPrefix(strings.ToLower(want.Name), ".aspnetcore"); setsReservedCookie(value) != reserved {
		t.Fatalf("%q is reserved: %v", value, !reserved)
	}
	got, err := http.ParseSetCookie(withoutDomain(value))
	if err == nil {
		want.Domain, want.Raw, want.Unparsed = "", got.Raw, got.Unparsed
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%q became %+v, %v", value, got, err)
	}
}

func checkCookies(t *testing.T, value string) {
	cookies := func(value string) []*http.Cookie {
		return (&http.Request{Header: http.Header{"Cookie": {value}}}).Cookies()
	}
	got, want := cookies(withoutOurCookies(value)), slices.DeleteFunc(cookies(value), isBerths)
	if !reflect.DeepEqual(got, want) && !strings.ContainsAny(value, "\r\n") {
		t.Fatalf("%q became %v, want %v", value, got, want)
	}
}

func checkLocation(t *testing.T, value string) {
	const host = "web.shop.localhost:7000"
	moved := relocate(value, 5000, "https", host)
	want, err := url.Parse(value)
	if err != nil || want.User != nil {
		return
	}
	ownPort := want.Port() == "5000" && slices.Contains([]string{"", "http", "https"}, want.Scheme)
	if moved == value {
		if ownPort && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, want.Hostname()) && !strings.Contains(value, "%") {
			t.Fatalf("%q was not moved", value)
		}
		return
	}
	want.Scheme, want.Host = "https", host
	if got, err := url.Parse(moved); err != nil || !ownPort || *got != *want {
		t.Fatalf("%q was moved to %q, want %q", value, moved, want)
	}
}
