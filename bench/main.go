// Bench measures berth beside its peers, taking turns with them, and prints the
// ratios. scripts/bench installs the peers and runs it.
//
//	go run ./bench [-runs N] [GROUP...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
)

// group is a set of rows that share their set-up.
type group struct {
	name string
	run  func(*bench)
}

func groups() []group {
	return []group{
		{"stack", benchStack},
		{"chain", benchChain},
		{"logs", benchLogs},
		{"proxy", benchProxy},
		{"desktop", benchDesktop},
		{"mcp", benchMCP},
		{"git", benchGit},
		{"github", benchGitHub},
	}
}

func main() {
	runs := flag.Int("runs", 9, "turns that each contender takes")
	flag.Parse()
	var names []string
	for _, g := range groups() {
		names = append(names, g.name)
	}
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			log.Fatalf("no group is named %q; the groups are %v", name, names)
		}
	}

	scratch := must(os.MkdirTemp("", "berth-bench"))
	defer os.RemoveAll(scratch)
	tools := buildTools(scratch)
	fmt.Printf("%s/%s, %d cores, %s. Medians, with quartiles in brackets.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, g := range groups() {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), g.name) {
			runGroup(g, tools, must(os.MkdirTemp(scratch, g.name)), *runs)
		}
	}
}

func runGroup(g group, tools tools, dir string, runs int) {
	b := newBench(tools, dir, runs)
	defer b.close()
	g.run(b)
	for _, r := range b.rows {
		r.print(os.Stdout)
	}
}

// check panics, so that deferred clean-up still stops what was started.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
