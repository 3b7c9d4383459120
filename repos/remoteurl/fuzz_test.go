package remoteurl_test

import (
	"net"
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos/remoteurl"
)

func FuzzGitURL(f *testing.F) {
	for _, text := range []string{
		" HTTPS://Forge.test:8443/a/b/w.git/\n", "http://127.0.0.1/w", "ssh://git@forge.test:22/~me/w%2Egit", "git://[::1]:9418/w",
		"git@forge.test:acme/w.git", "git@[::1]:acme/w", "forge.test:/srv/w", "ext::true", "forge.test:-u", "ssh://%2Dv@forge.test/w",
		"https://forge.test/a%0Ab", "https://me:§@forge.test/w", "me:§@forge.test:w", "https://forge.test/w?§", "§://a/b", "C:/§",
		"ssh://forge.test/a@[other.test]/w", "git://forge.test/a%40%5Bother.test%5D/w", "::1]:w", "[forge.test:w", "ssh://forge.test:99999/w",
	} {
		f.Add(text)
	}
	repository := f.TempDir()
	berthtest.Must(f, exec.Command("git", "init", "--bare", repository).Run())

	f.Fuzz(func(t *testing.T, text string) {
		const secret = "hunter2"
		text = strings.ReplaceAll(text, "§", secret)
		u, err := remoteurl.ParseAllowingHTTP(text)
		if strict, strictErr := remoteurl.Parse(text); (strictErr != nil) != (err != nil || u.Scheme == "http") || strictErr == nil && strict != u {
			t.Fatalf("%q is %+v, %v; without http it is %+v, %v", text, u, err, strict, strictErr)
		}
		if err != nil {
			if strings.Contains(err.Error(), secret) {
				t.Fatalf("the error quotes the text: %v", err)
			}
			return
		}
		if again, err := remoteurl.ParseAllowingHTTP(u.Text); again != u {
			t.Fatalf("%+v became %+v, %v", u, again, err)
		}
		if u.Text[0] == '-' || strings.ContainsFunc(u.Text+u.Owner+u.Name, unicode.IsControl) {
			t.Fatalf("%+v is not safe to hand on", u)
		}
		user, host, path := gitsView(t, repository, u)
		if strings.HasPrefix(user, "-") || strings.HasPrefix(host, "-") || strings.ContainsAny(user+host, "$`'\";&|<>()[]{}*!\\ ") || strings.Contains(user, ":") {
			t.Fatalf("in %q git finds the user %q and the host %q", u.Text, user, host)
		}
		named := strings.TrimPrefix(u.Owner+"/"+u.Name, "/")
		if path = strings.Trim(path, "/"); strings.ToLower(host) != u.Host || path != named && path != named+".git" {
			t.Fatalf("%q is %+v, but git finds %q on %q", text, u, path, host)
		}
	})
}

// gitsView has git take the address apart, by two commands that only print
// and connect to nothing.
func gitsView(t *testing.T, repository string, u remoteurl.URL) (user, host, path string) {
	cmd := exec.Command("git", "fetch-pack", "--diag-url", u.Text)
	if strings.HasPrefix(u.Scheme, "http") {
		cmd = exec.Command("git", "-c", "credential.useHttpPath", "credential", "fill")
		cmd.Stdin = strings.NewReader("url=" + u.Text + "\nusername=me\npassword=given\n")
	}
	cmd.Env = []string{"GIT_DIR=" + repository, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=ssh", "GIT_SSH=false"}
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git refuses %q: %s", u.Text, printed)
	}
	for line := range strings.SplitSeq(string(printed), "\n") {
		switch key, value, _ := strings.Cut(strings.TrimPrefix(line, "Diag: "), "="); key {
		case "path":
			path = value
		case "userandhost":
			at := strings.LastIndexByte(value, '@')
			user, host = value[:max(at, 0)], value[at+1:]
		case "host", "hostandport":
			if host, _, err = net.SplitHostPort(value); err != nil {
				host = strings.Trim(value, "[]")
			}
		}
	}
	return user, host, path
}
