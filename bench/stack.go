package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/berth/berth/apps"
)

const (
	direct = "spawned directly"
	// settling is how long a manager is left alone before it counts as idle.
	settling = 1500 * time.Millisecond
)

func (b *bench) server(name string, bootMS int, members string) string {
	return fmt.Sprintf(`{"name": %q, "command": [%q, "serve", "{{PORT}}", %d], "ports": [{"variable": "PORT", "protocol": "tcp"}]%s}`, name, b.tiny, bootMS, members)
}

// lease runs a stack once, and returns its ports for every contender to use.
func (b *bench) lease(dir string) (ports []int) {
	for _, app := range decode[apps.Workspace](b.run(b.berth, "-C", dir, "up", "--json")).Applications {
		ports = append(ports, app.AllocatedPorts[0].AllocatedPort)
	}
	b.run(b.berth, "-C", dir, "down")
	return ports
}

func (b *bench) berthIn(dir string) manager {
	return manager{
		name:   subject,
		start:  func() { b.run(b.berth, "-C", dir, "up") },
		status: func() { b.run(b.berth, "-C", dir, "status") },
		stop:   func() { b.run(b.berth, "-C", dir, "down") },
		daemon: func() int {
			app := decode[apps.Workspace](b.run(b.berth, "-C", dir, "status", "--json")).Applications[0]
			return int(procField(*app.PID, "PPid"))
		},
	}
}

func benchStack(b *bench) {
	var entries []string
	for i := range 20 {
		entries = append(entries, b.server(fmt.Sprint("app", i), 0, ""))
	}
	dir := b.workspace("twenty", entries...)
	ports := b.lease(dir)
	var programs [][]string
	for _, port := range ports {
		programs = append(programs, []string{b.tiny, "serve", strconv.Itoa(port), "0"})
	}

	start := b.row("Start 20 tiny servers, with no daemon running, until all answer", "ms", atMost(4.5, direct))
	status := b.row("Status from the shell", "ms", fasterBy(16, "supervisord"))
	memory := b.row("Private memory of the idle daemon", "MiB", atMost(6, subject))
	stop := b.row("Stop all 20, and the daemon", "ms", fasterBy(40, "supervisord"))
	managers := []manager{b.berthIn(dir), b.supervisord(programs...), b.pm2(programs...)}
	for range b.runs {
		for _, m := range managers {
			start.time(m.name, func() {
				m.start()
				awaitPorts(ports...)
			})
			time.Sleep(settling)
			memory.add(m.name, privateMiB(m.daemon()))
			status.timeEach(m.name, 3, m.status)
			stop.time(m.name, m.stop)
		}
		var children []*exec.Cmd
		start.time(direct, func() {
			for _, args := range programs {
				children = append(children, b.start(args[0], args[1:]...))
			}
			awaitPorts(ports...)
		})
		terminate(children)
	}
}

func terminate(children []*exec.Cmd) {
	for _, child := range children {
		check(child.Process.Signal(syscall.SIGTERM))
		_ = child.Wait() // It reports the signal.
	}
}

func benchChain(b *bench) {
	const bootMS = 100
	entries := []string{b.server("app0", bootMS, "")}
	for i := 1; i < 5; i++ {
		entries = append(entries, b.server(fmt.Sprint("app", i), bootMS, fmt.Sprintf(`, "dependsOn": ["app%d"]`, i-1)))
	}
	dir := b.workspace("chain", entries...)
	ports, berth := b.lease(dir), b.berthIn(dir)

	chain := b.row("Start a chain 5 deep, with 100 ms boots, ready by port", "ms", atMost(1.12, direct))
	for range b.runs {
		chain.time(subject, berth.start)
		berth.stop()
		var children []*exec.Cmd
		chain.time(direct, func() {
			for _, port := range ports {
				children = append(children, b.start(b.tiny, "serve", strconv.Itoa(port), strconv.Itoa(bootMS)))
				awaitPorts(port)
			}
		})
		terminate(children)
	}
}
