package container

import (
	"crypto/rand"
	"strings"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/home"
)

func dnsLabel(name string) string { return dnslabel.Of(name, dnslabel.Max) }

// aliases are the names by which other containers reach an app.
func aliases(app string) (names []string) {
	label := dnsLabel(app)
	if label != "" {
		names = append(names, label)
	}
	resolvable := strings.Trim(strings.ToLower(app), "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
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
