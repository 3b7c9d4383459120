package repos_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
	"github.com/berth/berth/repos/remoteurl"
)

func TestMain(m *testing.M) {
	berthtest.SeedProperties()
	m.Run()
}

func TestEveryCaseGetsItsVerdict(t *testing.T) {
	var cases []struct {
		Kind, Input string
		Accept      bool
	}
	file, err := os.ReadFile("testdata/validation.json")
	berthtest.Must(t, err)
	berthtest.Must(t, json.Unmarshal(file, &cases))
	for _, c := range cases {
		err := repos.CheckBranch(c.Input)
		if c.Kind == "url" {
			_, err = remoteurl.Parse(c.Input)
		}
		if (err == nil) != c.Accept || err != nil && strings.Contains(err.Error(), "tulip") {
			t.Errorf("%s %.80q: %v", c.Kind, c.Input, err)
		}
	}
}

func TestAURLIsTakenApart(t *testing.T) {
	for text, want := range map[string]remoteurl.URL{
		"HTTPS://Forge.test:8443/a/b/w.git/": {Text: "https://Forge.test:8443/a/b/w.git/", Scheme: "https", Host: "forge.test", Owner: "a/b", Name: "w"},
		"git@[::1]:acme/w":                   {Text: "git@[::1]:acme/w", Scheme: "ssh", Host: "::1", Owner: "acme", Name: "w"},
		"ext::true":                          {},
		"forge.test:-u":                      {},
		"-o@forge.test:w":                    {},
		"ssh://%2Dv@forge.test/w":            {},
		"https://forge.test/a%0Ab":           {},
	} {
		if got, _ := remoteurl.Parse(text); got != want {
			t.Errorf("%q is %+v, want %+v", text, got, want)
		}
	}
}

func TestGitAgreesOnBranchNames(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b", "é", "/", ".", ".lock", "@", "{", "-", "~", "*"})
	rapid.Check(t, func(t *rapid.T) {
		name := "x" + strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "pieces"), "")
		ours, gits := repos.CheckBranch(name), exec.Command("git", "check-ref-format", "refs/heads/"+name).Run()
		if (ours == nil) != (gits == nil) {
			t.Fatalf("%q: berth says %v, and git %v", name, ours, gits)
		}
	})
}
