package gate

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/command"
)

// The headers in which a bridge describes its caller. Values are percent-encoded.
const (
	dirHeader     = "Berth-Dir"
	pathHeader    = "Berth-Path"
	profileHeader = "Berth-Profile"

	pathPrefix = "PATH="
)

// KeyHeader carries the gate's BridgeKey.
const KeyHeader = "Berth-Bridge-Key"

// BridgeKey must come with a PATH, and is told only over the control socket.
// With the token alone, an agent could point PATH at programs that it has cloned.
func (g *Gate) BridgeKey() string { return g.bridgeKey }

// Describe returns the headers that carry a caller's folder, PATH and profile.
func Describe(caller command.Caller) http.Header {
	header := http.Header{}
	set := func(name, value string) {
		if value != "" {
			header.Set(name, url.PathEscape(value))
		}
	}
	set(dirHeader, caller.Dir)
	set(profileHeader, caller.Profile)
	for _, entry := range caller.Env {
		if path, ok := strings.CutPrefix(entry, pathPrefix); ok {
			set(pathHeader, path)
		}
	}
	return header
}

// adopt applies what Describe wrote.
func (g *Gate) adopt(caller *command.Caller, header http.Header, activeProfile string) error {
	var path string
	for name, value := range map[string]*string{dirHeader: &caller.Dir, pathHeader: &path, profileHeader: &caller.Profile} {
		text, err := url.PathUnescape(header.Get(name))
		if err != nil || strings.ContainsRune(text, 0) {
			return command.Errorf(command.InvalidArguments, "the %s header is not percent-encoded text", name)
		}
		*value = text
	}
	if caller.Dir != "" && !filepath.IsAbs(caller.Dir) {
		return command.Errorf(command.InvalidArguments, "the %s header is not an absolute path", dirHeader)
	}
	if path != "" {
		if subtle.ConstantTimeCompare([]byte(header.Get(KeyHeader)), []byte(g.bridgeKey)) != 1 {
			return unauthorized("only berth mcp-stdio may send a PATH")
		}
		isPath := func(entry string) bool { return strings.HasPrefix(entry, pathPrefix) }
		caller.Env = append(slices.DeleteFunc(slices.Clone(caller.Env), isPath), pathPrefix+path)
	}
	return CheckProfile(caller.Profile, activeProfile)
}

// CheckProfile refuses a caller who asks for a profile that is not the active one.
func CheckProfile(asked, active string) error {
	if asked == "" || asked == active {
		return nil
	}
	return command.Errorf(command.Forbidden, "the server follows the active profile %q, not %.64q", active, asked).
		WithHint("leave out --profile, or switch with berth profile use")
}
