package origin_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/proxy/origin"
)

// FuzzHostName goes both ways: from any Host header to what it names, and from
// any names of an app, its port and its workspace to hosts that lead back.
func FuzzHostName(f *testing.F) {
	f.Add("WEB.Shop.LocalHost.:80", "Web", "", "Café Shop")
	f.Add("web--shop.apps.test:8443", "berth", "DEBUG_PORT", "--fix/#12_")
	f.Add("Viewer.Apps.Test.", "xn", "", "测试")
	f.Add("berth.localhost:", strings.Repeat("long ", 20), "2", strings.Repeat("a", 70))
	f.Add("[::1]:80", "", "-", "viewer")
	f.Add("[web.shop.localhost]:80", "", "", "")
	f.Add("a-.c.localhost.example.test", "a--b", "İ", "\xff")
	words := regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	local := regexp.MustCompile(`^([^.-]+(?:-[^.-]+)*)\.([^.-]+(?:-[^.-]+)*)\.localhost$`)
	remote := regexp.MustCompile(`^([^.]*--[^.]*)\.apps\.test$`)
	ending := regexp.MustCompile(`\.?(:[0-9]*)?$`)
	reference := func(header string) origin.Host {
		name := ending.ReplaceAllString(strings.ToLower(header), "")
		switch name {
		case "viewer.localhost", "viewer.apps.test":
			return origin.Host{Kind: origin.Viewer}
		case "berth.localhost":
			return origin.Host{Kind: origin.Dashboard}
		}
		if strings.HasPrefix(name, "[") {
			return origin.Host{}
		}
		if labels := local.FindStringSubmatch(name); labels != nil {
			return origin.Host{Kind: origin.App, Site: origin.Name{App: labels[1], Workspace: labels[2]}.Site()}
		}
		if labels := remote.FindStringSubmatch(name); labels != nil {
			return origin.Host{Kind: origin.App, Site: labels[1]}
		}
		return origin.Host{}
	}

	f.Fuzz(func(t *testing.T, header, app, qualifier, workspace string) {
		// net/http refuses a Host header that is not ASCII.
		got, ascii := origin.Parse(header, "apps.test"), !strings.ContainsFunc(header, func(r rune) bool { return r > unicode.MaxASCII })
		if want := reference(header); ascii && got != want {
			t.Fatalf("%q is %+v, want %+v", header, got, want)
		}

		name := origin.Name{App: origin.Label(app, qualifier), Workspace: dnslabel.Of(workspace, dnslabel.Max)}
		if name.Workspace == "" {
			return
		}
		for _, label := range []string{name.App + "-9999", name.Workspace} {
			if !words.MatchString(label) || dnslabel.Of(label, dnslabel.Max) != label {
				t.Fatalf("%q is no stable label", label)
			}
		}
		site := name.Site()
		if len(site) > dnslabel.Max || strings.HasPrefix(site, "xn--") || strings.Trim(site, "-") != site {
			t.Fatalf("%+v has the site %q", name, site)
		}
		if other := (origin.Name{App: name.Workspace, Workspace: name.App}); other != name && other.Site() == site {
			t.Fatalf("%+v and %+v share a site", name, other)
		}
		for _, address := range []string{name.Local(7000), name.Local(80), name.Remote("apps.test:443")} {
			u, err := url.Parse(address)
			if err != nil || origin.Of(u.Scheme, u.Host) != address || origin.Parse(u.Host, "apps.test") != (origin.Host{Kind: origin.App, Site: site}) {
				t.Fatalf("%s does not lead back to %s", address, site)
			}
		}
	})
}
