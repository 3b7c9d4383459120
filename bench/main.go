// Bench measures berth beside its peers and its limits, taking turns with them,
// and prints the ratios. scripts/bench installs the peers and runs it.
//
//	go run ./bench [FLAG...] [GROUP...]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// group is a set of rows that share their set-up.
type group struct {
	name string
	run  func(*bench)
	// onRequest keeps a long group out of a run that names none.
	onRequest bool
}

func groups() []group {
	return []group{
		{name: "stack", run: benchStack},
		{name: "chain", run: benchChain},
		{name: "logs", run: benchLogs},
		{name: "proxy", run: benchProxy},
		{name: "desktop", run: benchDesktop},
		{name: "mcp", run: benchMCP},
		{name: "git", run: benchGit},
		{name: "github", run: benchGitHub},
		{name: "sweep", run: benchSweep, onRequest: true},
		{name: "soak", run: benchSoak, onRequest: true},
	}
}

// options are the same for every group of a run.
type options struct {
	tools
	runs      int
	only      *regexp.Regexp
	smallOnly bool
	soak      time.Duration
	// interrupted returns an error after a signal, so that a group can end through its clean-up.
	interrupted func() error
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	var names []string
	for _, g := range groups() {
		names = append(names, g.name)
	}
	o := options{only: regexp.MustCompile("")}
	berth := flag.String("berth", "", "measure the binary at `PATH`, and build none")
	flag.IntVar(&o.runs, "runs", 9, "turns that each contender takes; the sweep's time grows with it")
	flag.TextVar(o.only, "only", o.only, "sweep only the commands whose wire name or shell words match `REGEXP`")
	flag.BoolVar(&o.smallOnly, "small", false, "sweep the small state alone, without the large one's processes beside it")
	flag.DurationVar(&o.soak, "soak", 5*time.Minute, "how long the soak's load lasts")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: scripts/bench [FLAG...] [GROUP...]\nThe groups are %v; the last two run only when named.\n", names)
		flag.PrintDefaults()
	}
	var named []string
	for flag.Parse(); flag.NArg() > 0; check(flag.CommandLine.Parse(flag.Args()[1:])) { // Flags may follow a group.
		if named = append(named, flag.Arg(0)); !slices.Contains(names, flag.Arg(0)) {
			return fmt.Errorf("no group is named %q; the groups are %v", flag.Arg(0), names)
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	scratch := must(os.MkdirTemp("", "berth-bench"))
	defer os.RemoveAll(scratch)
	o.tools, o.interrupted = buildTools(scratch, *berth), ctx.Err
	fmt.Printf("%s/%s, %d cores, %s. Medians, with quartiles in brackets.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	for _, g := range groups() {
		if named == nil && !g.onRequest || slices.Contains(named, g.name) {
			if err := runGroup(g, newBench(o, must(os.MkdirTemp(scratch, g.name)))); err != nil {
				return err
			}
		}
	}
	return nil
}

func runGroup(g group, b *bench) error {
	defer b.close()
	g.run(b)
	for _, r := range b.rows {
		r.print(os.Stdout)
	}
	return b.failure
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
