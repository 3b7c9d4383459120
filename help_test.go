package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/berth/berth/cli"
	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
)

// inProcess runs a command line, and returns all that it prints.
func inProcess(t *testing.T, shell *cli.Shell, args ...string) string {
	var printed strings.Builder
	shell.Stdout, shell.Stderr = &printed, &printed
	shell.Run(t.Context(), append([]string{"berth"}, args...))
	return printed.String()
}

// section is the lines under a heading of a help page.
func section(help, title string) (lines []string) {
	_, rest, _ := strings.Cut(help, "\n"+title+":\n")
	body, _, _ := strings.Cut(rest, "\n\n")
	for line := range strings.Lines(body) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// berthCalls finds the arguments of each berth in a line of shell.
func berthCalls(t *testing.T, line string) (calls [][]string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	berthtest.Must(t, err)
	for node := range syntax.Preorder(script) {
		call, _ := node.(*syntax.CallExpr)
		if call == nil {
			continue
		}
		// The last, since "claude mcp add berth -- berth …" also has it as a name.
		for i, word := range slices.Backward(call.Args) {
			if word.Lit() == "berth" {
				args, err := expand.Fields(nil, call.Args[i+1:]...)
				berthtest.Must(t, err)
				calls = append(calls, args)
				break
			}
		}
	}
	return calls
}

func TestEveryHelpHasExamplesThatAreValid(t *testing.T) {
	shell := wired(t)
	var visit func(path []string)
	visit = func(path []string) {
		help := inProcess(t, shell, append(path, "--help")...)
		usages, examples := section(help, "Usage"), section(help, "Examples")
		summary, _, _ := strings.Cut(help, "\n\n")
		group := strings.HasSuffix(usages[0], " COMMAND")
		if len(examples) == 0 || summary == "." {
			t.Errorf("berth %v lacks examples or a summary", path)
		}
		for _, example := range examples {
			calls := berthCalls(t, example)
			own := slices.ContainsFunc(calls, func(args []string) bool {
				return strings.HasPrefix(inProcess(t, shell, append([]string{"--help"}, args...)...), summary)
			})
			if !own && !group {
				t.Errorf("%s is no example of berth %v", example, path)
			}
			for _, args := range calls {
				wantValid(t, shell, args)
			}
		}
		if strings.HasSuffix(usages[len(usages)-1], " COMMAND") {
			children := inProcess(t, shell, slices.Concat([]string{"__complete", "fish"}, path, []string{""})...)
			for _, child := range strings.Split(strings.TrimSpace(children), "\n")[1:] {
				name, _, _ := strings.Cut(child, "\t")
				visit(append(slices.Clip(path), name))
			}
		}
	}
	visit(nil)
}

// wantValid stops a command line at the last checks before it would run: the
// folder comes after the usage, and for the registry's commands the profile
// comes after the schema.
func wantValid(t *testing.T, shell *cli.Shell, args []string) {
	if args[0] == "help" {
		if got := inProcess(t, shell, args...); !strings.Contains(got, "Usage:") {
			t.Errorf("berth %q: %s", args, got)
		}
		return
	}
	if got := inProcess(t, shell, append([]string{"-C", os.DevNull}, args...)...); !strings.Contains(got, "is not a folder") {
		t.Errorf("berth %q: %s", args, got)
		return
	}
	if slices.Contains([]string{"serve", "mcp-stdio", "completion"}, args[0]) {
		return
	}
	if got := inProcess(t, shell, append([]string{"--profile", "absent"}, args...)...); !strings.Contains(got, "no profile is named") {
		t.Errorf("berth %q: %s", args, got)
	}
}

func TestEveryArgumentsListExists(t *testing.T) {
	shell := wired(t)
	known := []string{"", command.Files, command.Folders}
	for _, list := range shell.Lists {
		known = append(known, list.Name)
	}
	for _, c := range shell.Registry.All() {
		for _, p := range c.Params() {
			if !slices.Contains(known, p.List) || p.Arg == "APP" && p.List == "" {
				t.Errorf("%s: %s is completed from %q, which is no list", c.Name, p.Name, p.List)
			}
		}
	}
}

func TestTheManPageIsSoundAndWhole(t *testing.T) {
	berthtest.Need(t, "mandoc")
	shell := wired(t)
	mandoc := func(args ...string) berthtest.Result {
		cmd := exec.Command("mandoc", args...)
		cmd.Stdin = strings.NewReader(shell.ManPage(time.Unix(1e9, 0)))
		return berthtest.Capture(cmd)
	}
	if lint := mandoc("-T", "lint", "-W", "warning"); lint != (berthtest.Result{}) {
		t.Errorf("%+v", lint)
	}
	shown := mandoc("-T", "utf8").Stdout
	for _, c := range shell.Registry.All() {
		for _, example := range c.Examples {
			if !strings.Contains(strings.ReplaceAll(shown, "\u00a0", " "), example+"\n") {
				t.Errorf("the page does not show %s", example)
			}
		}
	}
}
