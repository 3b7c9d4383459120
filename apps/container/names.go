package container

import (
	"crypto/rand"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/berth/berth/home"
)

// longestLabel is the limit on a label in a DNS name.
const longestLabel = 63

// dnsLabel turns "Café DB" into "cafe-db". It is empty for a name with no Latin
// letter or digit.
func dnsLabel(name string) string {
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(name))
	label := strings.Join(strings.FieldsFunc(bare, func(r rune) bool { return !isLowerOrDigit(r) }), "-")
	return strings.TrimRight(label[:min(len(label), longestLabel)], "-")
}

func isLowerOrDigit(r rune) bool { return 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }

// aliases are the names by which other containers reach an app.
func aliases(app string) (names []string) {
	label := dnsLabel(app)
	if label != "" {
		names = append(names, label)
	}
	resolvable := !strings.ContainsFunc(strings.ToLower(app), func(r rune) bool { return !isLowerOrDigit(r) && !strings.ContainsRune("-_.", r) })
	if resolvable && app != label {
		names = append(names, app)
	}
	return names
}

func (e *Engine) network() string { return "berth-" + e.owner }

// containerName is new for each launch, so that no leftover can be in its way.
func (e *Engine) containerName(app string) string {
	return "berth-" + dnsLabel(e.workspace.Name) + "-" + dnsLabel(app) + "-" + strings.ToLower(rand.Text()[:8])
}

// volumeName leaves out the workspace's name, which may differ when its folder
// is removed from berth and started again.
func (e *Engine) volumeName(name string) string {
	label := dnsLabel(name)
	if label != name {
		label += "_" + home.Hash(name)
	}
	return "berth-" + e.owner + "-" + label
}

// anonymousVolumeName is a name that no manifest can give, since those have no colon.
func (e *Engine) anonymousVolumeName(app, target string) string {
	return e.volumeName(app + ":" + target)
}
