package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// manager is a process manager that has been told of a set of programs.
type manager struct {
	name                string
	start, status, stop func()
	// daemon is the process id of its resident part.
	daemon func() int
}

func (b *bench) supervisord(programs ...[]string) manager {
	config := fmt.Appendf(nil, `[supervisord]
nodaemon=true
logfile=%[1]s/supervisord.log
pidfile=%[1]s/supervisord.pid
childlogdir=%[1]s
[unix_http_server]
file=%[1]s/supervisord.sock
[supervisorctl]
serverurl=unix://%[1]s/supervisord.sock
[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface
`, b.dir)
	for i, args := range programs {
		config = fmt.Appendf(config, "[program:app%d]\nstartsecs=0\ncommand=%s\n", i, strings.Join(args, " "))
	}
	path := b.write("supervisord.conf", string(config))
	var daemon *exec.Cmd
	b.atClose(func() {
		if daemon != nil && daemon.Process.Signal(syscall.SIGTERM) == nil { // KILL would orphan its programs.
			_ = daemon.Wait()
		}
	})
	return manager{
		name: "supervisord",
		start: func() {
			daemon = b.command("supervisord", "-c", path)
			check(daemon.Start())
		},
		status: func() { b.run("supervisorctl", "-c", path, "status") },
		stop: func() {
			b.run("supervisorctl", "-c", path, "shutdown")
			check(daemon.Wait())
		},
		daemon: func() int { return daemon.Process.Pid },
	}
}

func (b *bench) pm2(programs ...[]string) manager {
	type app struct {
		Name        string   `json:"name"`
		Script      string   `json:"script"`
		Args        []string `json:"args"`
		Interpreter string   `json:"interpreter"`
		Autorestart bool     `json:"autorestart"`
	}
	var apps []app
	for i, args := range programs {
		apps = append(apps, app{Name: fmt.Sprint("app", i), Script: args[0], Args: args[1:], Interpreter: "none"})
	}
	path := b.write("pm2.json", string(must(json.Marshal(apps))))
	b.write("pm2/touch", "") // Without this file, pm2's first run asks its maker for the latest version.
	b.atClose(func() { _ = b.command("pm2", "kill").Run() })
	return manager{
		name:   "pm2",
		start:  func() { b.run("pm2", "start", path) },
		status: func() { b.run("pm2", "list") },
		stop:   func() { b.run("pm2", "kill") },
		daemon: func() int { return must(strconv.Atoi(string(must(os.ReadFile(b.path("pm2/pm2.pid")))))) },
	}
}
