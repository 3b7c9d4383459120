package origin

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/home"
)

// joint is in no label that dnslabel makes, so two joined by it stay distinct.
const joint = "--"

// Name is the labels of an app's port and of its workspace.
type Name struct {
	App, Workspace string
}

// Label proposes a label for an app's port. qualifier is empty for its first one.
func Label(app, qualifier string) string {
	// The database may add a number, to make it unique.
	const longest = dnslabel.Max - len("-9999")
	label := dnslabel.Of(cmp.Or(dnslabel.Of(app, longest), "app")+" "+qualifier, longest)
	// Joined to its workspace, xn would be taken for Punycode.
	if label == ViewerLabel || label == DashboardLabel || label == "xn" {
		label += "-1"
	}
	return label
}

// Site is the name as a single label, since a wildcard certificate covers only one.
func (n Name) Site() string {
	site := n.App + joint + n.Workspace
	if len(site) <= dnslabel.Max {
		return site
	}
	// Three hyphens set a shortened name apart from every whole one.
	suffix := joint + "-" + home.Hash(site)
	return strings.TrimRight(site[:dnslabel.Max-len(suffix)], "-") + suffix
}

// Local is the origin on this machine, given the server's port.
func (n Name) Local(port int) string {
	return Of("http", n.App+"."+n.Workspace+"."+Local+":"+strconv.Itoa(port))
}

// Remote is the origin under the apps domain, which is given with its port.
func (n Name) Remote(appsHost string) string { return Of("https", n.Site()+"."+appsHost) }

func plainLabel(label string) bool {
	return label != "" && label[0] != '-' && label[len(label)-1] != '-' && !strings.Contains(label, joint)
}
