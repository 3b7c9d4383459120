package origin_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/proxy/origin"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func TestParse(t *testing.T) {
	web := origin.Host{Kind: origin.App, Site: "web--shop"}
	for header, want := range map[string]origin.Host{
		"web.shop.localhost:80": web, "WEB.Shop.LocalHost.": web, "web--shop.apps.test:8443": web,
		"viewer.localhost:1": {Kind: origin.Viewer}, "Viewer.Apps.Test.": {Kind: origin.Viewer}, "berth.localhost.:1": {Kind: origin.Dashboard},
		"": {}, "localhost": {}, "[::1]:80": {}, "shop.localhost": {}, "apps.test": {}, "berth.apps.test": {},
		"a.web.shop.localhost": {}, "web.shop.localhost.example.test": {}, ".shop.localhost": {}, "web--shop.xapps.test": {},
		"a--b.c.localhost": {}, "a-.c.localhost": {},
	} {
		if got := origin.Parse(header, "apps.test"); got != want {
			t.Errorf("%q is %+v, want %+v", header, got, want)
		}
	}
}

func TestAnyNamesYieldValidAndDistinctHosts(t *testing.T) {
	valid := regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	text := rapid.OneOf(rapid.String(), rapid.StringMatching(`a{0,70}[-b ]{0,3}`), rapid.SampledFrom([]string{"Berth", "viewer", "xn"}))
	names := rapid.Custom(func(t *rapid.T) origin.Name {
		return origin.Name{App: origin.Label(text.Draw(t, "app"), text.Draw(t, "port")), Workspace: origin.Label(text.Draw(t, "workspace"), "")}
	})
	rapid.Check(t, func(t *rapid.T) {
		name, other := names.Draw(t, "name"), names.Draw(t, "other")
		site := name.Site()
		if !valid.MatchString(name.App+"-9999") || !valid.MatchString(site) || strings.HasPrefix(site, "xn--") || name.App == "berth" || name.App == "viewer" {
			t.Fatalf("%+v has the site %q", name, site)
		}
		for _, other := range []origin.Name{other, {App: name.App, Workspace: name.Workspace + "-2"}} {
			if other != name && other.Site() == site {
				t.Fatalf("%+v has that site too", other)
			}
		}
		for _, address := range []string{name.Local(7000), name.Remote("apps.test:443")} {
			if u, err := url.Parse(address); err != nil || origin.Parse(u.Host, "apps.test") != (origin.Host{Kind: origin.App, Site: site}) {
				t.Fatalf("%s does not lead back to %s", address, site)
			}
		}
	})
}
