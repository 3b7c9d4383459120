package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	berthtest.Must(t, err)
	return string(text)
}

// blocks returns the text of each of a page's fenced blocks in a language.
func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// pattern matches the output that a page shows, with any numbers and any
// padding. A line of … stands for the rest.
func pattern(shown string) *regexp.Regexp {
	quoted := regexp.MustCompile(`\d{4,}`).ReplaceAllLiteralString(regexp.QuoteMeta(shown), `\d+`)
	quoted = regexp.MustCompile(` +`).ReplaceAllLiteralString(quoted, ` +`)
	return regexp.MustCompile("^" + strings.ReplaceAll(quoted, "…\n", "(?s:.*)") + "$")
}

func TestTheREADMEsConsoleExamplesRun(t *testing.T) {
	t.Parallel()
	berthtest.Need(t, "python3")
	steps := strings.Split("\n"+strings.Join(blocks(read(t, "README.md"), "console"), ""), "\n$ ")[1:]
	procfile, shown := strings.CutPrefix(steps[0], "cat Procfile\n")
	if !shown {
		t.Fatalf("the first example must show the project's Procfile, and is %q", steps[0])
	}
	me := berthtest.New(t).Folder()
	me.Env = append(me.Env, "BROWSER=true")
	me.Write("shop/Procfile", procfile+"\n")
	shop := me.In(filepath.Join(me.Path, "shop"))
	shop.Git("init", "--quiet")
	shop.Commit()

	for _, step := range steps {
		line, want, _ := strings.Cut(strings.TrimSuffix(step, "\n")+"\n", "\n")
		output, err := shop.Program("sh", "-c", line).CombinedOutput()
		if got := strings.ReplaceAll(string(output), me.Path, "/home/me"); err != nil || !pattern(want).MatchString(got) {
			t.Fatalf("$ %s\n%s(%v), and the README shows:\n%s", line, got, err, want)
		}
	}
}

func TestTheREADMEsManifestPassesTheCheck(t *testing.T) {
	t.Parallel()
	berthtest.New(t).Workspace(blocks(read(t, "README.md"), "json")[0]).OK("apps", "check")
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	berthtest.Must(t, err)
	for _, page := range pages {
		if !strings.Contains(read(t, "README.md"), "("+page+")") {
			t.Errorf("the README does not link %s", page)
		}
	}
	links, punctuation := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`), regexp.MustCompile(`[^\w\n# -]`)
	for _, page := range append(pages, "README.md", "CHANGELOG.md", "apps/manifest/format.md") {
		for _, link := range links.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			text, err := os.ReadFile(target)
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(string(text)), ""), " ", "-")
			if err != nil || link[2] != "" && !strings.Contains(anchors, "#-"+link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTheMapOfTheCodeHasEveryPackage(t *testing.T) {
	listing, err := exec.Command("go", "list", "-buildvcs=false", "-deps", ".").Output()
	berthtest.Must(t, err)
	page := read(t, "docs/code.md")
	for path := range strings.FieldsSeq(string(listing)) {
		if strings.HasPrefix(path, module+"/") && !strings.Contains(page, "`"+filepath.Base(path)+"`") {
			t.Errorf("docs/code.md lacks %s", path)
		}
	}
}
