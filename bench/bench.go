package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// tools are the paths of the programs that the run builds.
type tools struct{ berth, tiny string }

// buildTools builds berth too, unless one is given.
func buildTools(dir, given string) tools {
	t := tools{filepath.Join(dir, "berth"), filepath.Join(dir, "tiny")}
	if given == "" {
		buildBerth(t.berth)
	} else {
		t.berth = must(filepath.Abs(given))
	}
	output(exec.Command("cc", "-O2", "-o", t.tiny, filepath.Join(moduleRoot(), "bench", "testdata", "tiny.c")))
	return t
}

func buildBerth(path string, flags ...string) {
	build := exec.Command("go", slices.Concat([]string{"build", "-o", path}, flags, []string{moduleRoot()})...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output(build)
}

func moduleRoot() string {
	return strings.TrimSpace(output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}")))
}

// bench is one group's scratch folder, with its own state for berth and each peer.
type bench struct {
	options
	dir      string
	env      []string
	rows     []*row
	cleanUps []func()
	// failure is a fault of berth's that the group found, and went on after.
	failure error
}

func newBench(o options, dir string) *bench {
	b := &bench{options: o, dir: dir}
	b.env = append(os.Environ(), "BERTH_HOME="+b.path("state"), "PM2_HOME="+b.path("pm2"), "PM2_DISCRETE_MODE=true", "PM2_DISABLE_VERSION_CHECK=true")
	b.atClose(func() {
		_ = b.command(b.berth, "serve", "stop").Run() // A failure here would hide the first one.
		_ = b.command(b.berth, "down", "--all").Run()
	})
	return b
}

func (b *bench) atClose(cleanUp func()) { b.cleanUps = append(b.cleanUps, cleanUp) }

func (b *bench) close() {
	for _, cleanUp := range slices.Backward(b.cleanUps) {
		cleanUp()
	}
}

func (b *bench) row(title, unit string, targets ...target) *row {
	r := &row{title: title, unit: unit, targets: targets, samples: map[string][]float64{}}
	b.rows = append(b.rows, r)
	return r
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// write makes a file in the scratch folder, and returns its path.
func (b *bench) write(name, content string) string {
	check(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	check(os.WriteFile(b.path(name), []byte(content), 0o644))
	return b.path(name)
}

// workspace makes a folder whose manifest has these applications, and returns its path.
func (b *bench) workspace(name string, entries ...string) string {
	manifest := fmt.Sprintf(`{"name": %q, "applications": [%s]}`, name, strings.Join(entries, ","))
	return filepath.Dir(b.write(name+"/agent-up.json", manifest))
}

func (b *bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = b.dir, b.env
	return cmd
}

// run runs a program that must succeed, and returns its output.
func (b *bench) run(program string, args ...string) string {
	check(b.interrupted())
	return output(b.command(program, args...))
}

// start starts a program, which is killed when the group ends.
func (b *bench) start(program string, args ...string) *exec.Cmd {
	cmd := b.command(program, args...)
	check(cmd.Start())
	b.atClose(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // It may be gone already.
	return cmd
}

func output(cmd *exec.Cmd) string {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		panic(fmt.Sprintf("%v: %v\n%s%s", cmd.Args, err, out, &stderr))
	}
	return string(out)
}

// inParallel does numbered jobs, some at a time. A job's panic becomes the
// caller's, whose clean-up then still runs.
func inParallel(jobs, atOnce int, job func(i int)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range jobs {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("%v\n%s", cause, debug.Stack())
				}
			}()
			job(i)
			return nil
		})
	}
	check(group.Wait())
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func decode[T any, Text string | []byte](text Text) (value T) {
	check(json.Unmarshal([]byte(text), &value))
	return value
}

func await(what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			panic("gave up waiting until " + what)
		}
	}
}

// awaitPorts returns once each loopback port has accepted a connection.
func awaitPorts(ports ...int) {
	for _, port := range ports {
		await("a port accepts", func() bool {
			conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
			if err == nil {
				conn.Close()
			}
			return err == nil
		})
	}
}

// procField returns the first number after a label in /proc/PID/status.
func procField(pid int, label string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "\n"+label+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64))
}

// privateMiB is the memory that a process shares with no file and no other process.
func privateMiB(pid int) float64 { return procField(pid, "RssAnon") / 1024 }
