// Package remoteurl checks the addresses of git remotes.
package remoteurl

import (
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/command"
	"github.com/berth/berth/redact"
)

const longest = 2048

// URL is the address of a remote repository.
type URL struct {
	// Text is what to hand to git: trimmed, and with its scheme in lower case.
	Text string
	// Scheme is "ssh" for the SCP style too.
	Scheme string
	// Host is in lower case, with neither port nor brackets.
	Host string
	// Name is the last segment of the path, less ".git"; Owner is all before it.
	Owner, Name string
}

// Parse accepts an https, ssh, git or SCP-style address that holds no
// credential. Its error is invalid_arguments, and never quotes the text.
func Parse(text string) (URL, error) { return parse(text, false) }

// ParseAllowingHTTP is Parse that also accepts plain http.
func ParseAllowingHTTP(text string) (URL, error) { return parse(text, true) }

func parse(text string, allowHTTP bool) (URL, error) {
	text = strings.TrimSpace(text)
	switch {
	case utf8.RuneCountInString(text) > longest:
		return URL{}, refuse(fmt.Sprintf("is over %d characters", longest))
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '\\' }):
		return URL{}, refuse("holds a space, a backslash or a control character")
	case strings.ContainsAny(text, "?#"):
		return URL{}, refuse("holds a query or a fragment")
	case redact.New().Text(text) != text:
		return URL{}, refuse("holds a credential")
	}
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok {
		return parseSCP(text)
	}
	scheme = strings.ToLower(scheme)
	if scheme != "https" && scheme != "ssh" && scheme != "git" && (scheme != "http" || !allowHTTP) {
		return URL{}, refuse("is not an https, ssh or git address")
	}
	parsed, err := url.Parse(text)
	// Without brackets, git and net/url disagree on where an IPv6 address ends.
	if err != nil || strings.Contains(parsed.Hostname(), ":") && parsed.Host[0] != '[' {
		return URL{}, refuse("is malformed")
	}
	if _, password := parsed.User.Password(); password || parsed.User != nil && (scheme != "ssh" || !isName(parsed.User.Username())) {
		return URL{}, refuse("holds a password, or a user name that is not for SSH")
	}
	// Git would take any other number for a part of the host's name.
	if _, err := strconv.ParseUint(parsed.Port(), 10, 16); err != nil && parsed.Port() != "" {
		return URL{}, refuse("has no valid port")
	}
	return URL{Text: scheme + "://" + rest, Scheme: scheme}.at(parsed.Hostname(), parsed.Path)
}

// parseSCP reads [USER@]HOST:PATH.
func parseSCP(text string) (URL, error) {
	host, path, closesBracket := strings.Cut(text, "]:")
	ok := closesBracket
	if !ok {
		host, path, ok = strings.Cut(text, ":")
	}
	user, after, hasUser := strings.Cut(host, "@")
	if hasUser {
		host = after
	}
	host, opensBracket := strings.CutPrefix(host, "[")
	firstSegment, _, _ := strings.Cut(path, "/")
	switch {
	case !ok || len(host) == 1 || strings.Contains(host, "/"): // One letter is a drive.
		return URL{}, refuse("is a local path")
	case strings.HasPrefix(path, ":"):
		return URL{}, refuse("names a transport helper")
	case hasUser && !isName(user) || strings.Contains(firstSegment, "@"):
		return URL{}, refuse("holds a password or a malformed user name")
	case opensBracket != closesBracket:
		return URL{}, refuse("has no valid host")
	case len(path) > 1 && path[1] == '~' && path[0] != '/': // Git drops the first character, taking it for a slash.
		return URL{}, refuse("has no valid path")
	}
	return URL{Text: text, Scheme: "ssh"}.at(host, path)
}

// at completes the address. Git decodes a path before it uses it, so path is
// judged in that form.
func (u URL) at(host, path string) (URL, error) {
	if _, err := netip.ParseAddr(host); !isName(host) && (err != nil || strings.Contains(host, "%")) {
		return URL{}, refuse("has no valid host")
	}
	path = strings.Trim(path, "/")
	// Git takes what follows an "@[" for the host, even in the path.
	if path == "" || path[0] == '-' || strings.Contains(path, "@[") || strings.ContainsFunc(path, unicode.IsControl) {
		return URL{}, refuse("has no valid path")
	}
	slash := strings.LastIndexByte(path, '/')
	u.Host, u.Owner, u.Name = strings.ToLower(host), path[:max(slash, 0)], strings.TrimSuffix(path[slash+1:], ".git")
	return u, nil
}

// isName reports whether ssh would take text for a host or a user, and neither
// for an option nor, in a ProxyCommand, for shell syntax.
func isName(text string) bool {
	return text != "" && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.+", r)
	})
}

func refuse(reason string) error {
	return command.Errorf(command.InvalidArguments, "the url %s", reason).
		WithHint("give https://HOST/PATH, ssh://USER@HOST/PATH, git://HOST/PATH or USER@HOST:PATH, with no credential in it")
}
