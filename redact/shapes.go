package redact

import (
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Every shape holds one of these bytes, so the text between them costs one lookup a byte.
var anchors = [256]bool{':': true, '=': true, '_': true, '-': true, 'b': true, 'B': true, 'A': true, 'J': true}

func findShapes(s string) []span {
	spans := privateKeys(s)
	for i := nextAnchor(s, 0); i < len(s); i = nextAnchor(s, i+1) {
		if found := shapeAt(s, i); found.start < found.end {
			spans = append(spans, found)
			// Its last byte may be the next secret's anchor: token=a,password="b".
			i = max(i, found.end-2)
		}
	}
	return spans
}

func nextAnchor(s string, i int) int {
	for i < len(s) && !anchors[s[i]] {
		i++
	}
	return i
}

func shapeAt(s string, i int) span {
	switch s[i] {
	case ':', '=':
		if strings.HasPrefix(s[i:], "://") {
			return userinfo(s, i)
		}
		return assignment(s, i)
	case '_', '-':
		return issuedToken(s, i)
	case 'A':
		return cloudKey(s, i)
	case 'J':
		return webToken(s, i)
	default:
		return schemeCredential(s, i)
	}
}

// userinfo finds the credentials of the URL whose "://" is at i.
func userinfo(s string, i int) span {
	// On the web the user's name may itself be a token; elsewhere it is "git" or "postgres".
	web := endsWith(s[:i], "http", "https")
	start := i + len("://")
	inURL := func(c byte) bool { return c > ' ' && c != '"' && c != '<' && c != '>' }
	end := skip(s, start, func(c byte) bool { return inURL(c) && c != '/' && c != '?' && c != '#' })
	authority := s[start:end]
	_, port, hasColon := strings.Cut(authority, ":")
	if !web && hasColon && has(port, isLetter) && !strings.ContainsAny(authority, "@[{$,") {
		// That is no port: a database password holds a slash that nobody escaped.
		authority = s[start:skip(clip(s, end, 128), end, inURL)]
	}
	n := strings.LastIndexByte(authority, '@')
	if n < 0 {
		return span{}
	}
	user, secret, _ := strings.Cut(authority[:n], ":")
	switch {
	case placeholder(secret), secret == "" && placeholder(user):
		return span{}
	case web:
		return span{start, start + n}
	default:
		return span{start + len(user) + 1, start + n}
	}
}

// schemeCredential finds what follows "Bearer" or "Basic" at i, unless that is prose.
func schemeCredential(s string, i int) span {
	if next := at(s, i+1) | 0x20; next != 'e' && next != 'a' || !startsWord(s, i, isLetter) {
		return span{}
	}
	bearer := hasPrefixFold(s[i:], "bearer ")
	if !bearer && !hasPrefixFold(s[i:], "basic ") {
		return span{}
	}
	start := skip(s, skip(s, i, isLetter), isBlank)
	value := strings.TrimRight(s[start:skip(s, start, isToken68)], ".")
	if bearer && bearerToken(value, s[i] == 'B') || !bearer && basicPair(value) {
		return span{start, start + len(value)}
	}
	return span{}
}

func bearerToken(value string, capitalised bool) bool {
	if len(value) >= 20 || len(value) >= 3 && has(value, isDigit) && has(value, isLetter) {
		return true
	}
	return capitalised && len(value) >= 6 && !oneOf(value[:skip(value, 0, isLetter)], "token", "tokens", "auth",
		"authentication", "authorization", "credential", "credentials", "scheme", "header", "prefix", "realm", "error")
}

// basicPair reports whether value is user:password in base64.
func basicPair(value string) bool {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	pair := string(decoded)
	return err == nil && len(pair) >= 3 && strings.Contains(pair, ":") &&
		utf8.ValidString(pair) && !strings.ContainsFunc(pair, unicode.IsControl)
}

const (
	pemDashes = "-----"
	pemBegin  = pemDashes + "BEGIN "
)

// privateKeys is a scan of its own, because a block may open inside another
// secret and outlast it, as in PRIVATE_KEY=-----BEGIN.
func privateKeys(s string) []span {
	var spans []span
	for i := 0; ; i += len(pemBegin) {
		n := strings.Index(s[i:], pemBegin)
		if n < 0 {
			return spans
		}
		i += n
		if found := privateKey(s, i); found.start < found.end {
			spans = append(spans, found)
		}
	}
}

// privateKey finds the body of the PEM block that opens at i.
func privateKey(s string, i int) span {
	label, _, closed := strings.Cut(clip(s, i, 80)[i+len(pemBegin):], pemDashes)
	if !closed || !strings.Contains(label, "PRIVATE KEY") {
		return span{}
	}
	start := skip(s, i+len(pemBegin)+len(label)+len(pemDashes), isSpace)
	body, rest, _ := strings.Cut(s[start:], pemDashes)
	if !strings.HasPrefix(strings.TrimLeft(rest, "-"), "END ") {
		// The block was cut short, so it ends where the text stops looking like one.
		body = body[:skip(body, 0, func(c byte) bool {
			return isBase64(c) || isSpace(c) || strings.IndexByte(`\:,-`, c) >= 0
		})]
	}
	return span{start, start + skipBack(body, len(body), isSpace)}
}
