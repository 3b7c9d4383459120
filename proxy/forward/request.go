package forward

import (
	"bufio"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/berth/berth/proxy/ticket"
)

// Scheme is the scheme by which a request really arrived.
func Scheme(r *http.Request) string {
	if r.TLS != nil {
		return "https"
	}
	return "http"
}

// WebSocket reports whether a request opens a WebSocket. No other upgrade is
// passed on: h2c would carry further requests past the checks.
func WebSocket(r *http.Request) bool {
	return lists(r.Header["Upgrade"], "websocket") && lists(r.Header["Connection"], "upgrade") && r.ContentLength == 0
}

// writeHead writes the request line and headers. net/http has refused any that
// hold a line break.
func writeHead(out *bufio.Writer, r *http.Request) {
	target := r.RequestURI
	if !strings.HasPrefix(target, "/") { // A client that takes the server for its proxy sends a whole URL.
		target = r.URL.RequestURI()
	}
	write(out, r.Method, " ", target, " HTTP/1.1\r\n")
	writeField(out, "Host", r.Host)
	writeFields(out, r.Header)

	peer, _, _ := net.SplitHostPort(r.RemoteAddr)
	writeField(out, "X-Forwarded-For", peer)
	writeField(out, "X-Forwarded-Host", r.Host)
	writeField(out, "X-Forwarded-Proto", Scheme(r))
	if WebSocket(r) {
		writeField(out, "Connection", "Upgrade")
		writeField(out, "Upgrade", "websocket")
	}
	if r.ContentLength < 0 {
		writeField(out, "Transfer-Encoding", "chunked")
	} else if r.ContentLength > 0 || !Safe(r.Method) {
		writeField(out, "Content-Length", strconv.FormatInt(r.ContentLength, 10))
	}
	write(out, "\r\n")
}

// writeFields writes those of a client's fields that are the app's to see.
func writeFields(out *bufio.Writer, header http.Header) {
	connection := header["Connection"]
	for name, values := range header {
		if hopByHop(name, connection) || claimsForwarding(name) {
			continue
		}
		for _, value := range values {
			switch name {
			case "Content-Length", "Expect", ticket.Header:
				continue
			case "Authorization":
				if isOurToken(value) {
					continue
				}
			case "Cookie":
				if value = withoutOurCookies(value); value == "" {
					continue
				}
			}
			writeField(out, name, value)
		}
	}
}

func writeField(out *bufio.Writer, name, value string) { write(out, name, ": ", value, "\r\n") }

func write(out *bufio.Writer, parts ...string) {
	for _, part := range parts {
		_, _ = out.WriteString(part) // Flush reports a failure.
	}
}

// hopByHop reports whether a field is about one connection, and not the message.
func hopByHop(name string, connection []string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade":
		return true
	}
	return lists(connection, name)
}

// claimsForwarding reports whether an app might take a field for a proxy's word
// on who the client is. CGI and its heirs read an underscore as a hyphen.
func claimsForwarding(name string) bool {
	if strings.Contains(name, "_") {
		name = http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
	}
	switch name {
	case "Forwarded", "X-Real-Ip", "X-Client-Ip", "True-Client-Ip", "Cf-Connecting-Ip", "X-Original-Url", "X-Rewrite-Url", "X-Url-Scheme":
		return true
	}
	return strings.HasPrefix(name, "X-Forwarded")
}

// isOurToken goes by shape, so that a rotated token stays away from apps too.
func isOurToken(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "Bearer") && strings.HasPrefix(strings.TrimSpace(token), "berth_")
}

// lists reports whether a comma-separated field has the word.
func lists(values []string, word string) bool {
	for _, value := range values {
		for item := range strings.SplitSeq(value, ",") {
			if strings.EqualFold(strings.TrimSpace(item), word) {
				return true
			}
		}
	}
	return false
}
