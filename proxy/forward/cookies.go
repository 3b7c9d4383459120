package forward

import (
	"slices"
	"strings"
)

// Cookies are edited as text. net/http would drop or requote the ones that
// browsers accept and the standard does not.

func ours(cookie string) bool {
	// A browser sends a cookie with no name as its bare value, which can pose as a pair.
	cookie = strings.TrimLeft(cookie, " \t=")
	return hasPrefixFold(cookie, "agent-up-") || hasPrefixFold(cookie, "berth")
}

func withoutOurCookies(header string) string {
	return strings.TrimLeft(strings.Join(slices.DeleteFunc(strings.Split(header, ";"), ours), ";"), " ")
}

func setsReservedCookie(setCookie string) bool {
	return ours(setCookie) || hasPrefixFold(setCookie, ".AspNetCore")
}

// withoutDomain keeps a cookie to the host that set it.
func withoutDomain(setCookie string) string {
	parts := strings.Split(setCookie, ";")
	attributes := slices.DeleteFunc(parts[1:], func(attribute string) bool {
		name, _, _ := strings.Cut(attribute, "=")
		return strings.EqualFold(strings.TrimSpace(name), "Domain")
	})
	return strings.Join(parts[:1+len(attributes)], ";")
}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
