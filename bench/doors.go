package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/creack/pty"

	"github.com/berth/berth/command"
)

// door is a way to call a command.
type door string

const (
	shellDoor door = "shell"
	restDoor  door = "REST"
	mcpDoor   door = "MCP"
	stdioDoor door = "stdio"
)

func allDoors() []door { return []door{shellDoor, restDoor, mcpDoor, stdioDoor} }

func doorsOf(c *command.Command) []door {
	if c.Audience == command.Anyone {
		return allDoors()
	}
	return []door{shellDoor}
}

// through calls a command. One that is not told what to act on gets the workspace in focus.
func (s *state) through(d door, c *command.Command, given arguments, atTerminal bool) reply {
	check(s.interrupted())
	args := arguments{}
	maps.Copy(args, given)
	for _, p := range c.Params() {
		if _, told := args[p.Name]; !told && (p.Name == "workspaceId" || p.Name == "path") {
			args[p.Name] = s.focus()
		}
		if p.OperatorOnly && d != shellDoor {
			delete(args, p.Name)
		}
	}
	switch d {
	case restDoor:
		return s.client.overREST(c.Name, args)
	case mcpDoor:
		return s.client.overMCP(c.Name, args)
	case stdioDoor:
		return toolResult(s.bridge().ask(toolCall(c.Name, must(json.Marshal(args)))))
	}
	return s.shell(atTerminal, append([]string{"--json"}, commandLine(c, args)...)...)
}

// commandLine is the words that give a command its arguments at the shell.
func commandLine(c *command.Command, args arguments) []string {
	if c.Shell == "" {
		return []string{"call", c.Name, string(must(json.Marshal(args)))}
	}
	words := strings.Fields(c.Shell)
	for _, p := range c.Params() {
		value, given := args[p.Name]
		if !given || p.Arg == "" && len(p.Flags) == 0 {
			continue
		}
		texts := []string{fmt.Sprint(value)}
		switch p.Type {
		case command.Strings:
			texts = value.([]string)
		case command.Object:
			texts = []string{string(must(json.Marshal(value)))}
		}
		for _, text := range texts {
			if p.Arg == "" {
				text = "--" + p.Flags[0] + "=" + text
			}
			words = append(words, text)
		}
	}
	if c.Trailing != "" {
		words = append(words, "--", "true")
	}
	return words
}

// shell runs berth. At a terminal, the answer to its question is typed ahead, and is yes.
func (b *bench) shell(atTerminal bool, args ...string) reply {
	var stdout, stderr bytes.Buffer
	cmd := b.command(b.berth, args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(slices.Clip(cmd.Env), "BERTH_TIMING=1")
	if atTerminal {
		keyboard, terminal, err := pty.Open()
		check(err)
		defer keyboard.Close()
		defer terminal.Close()
		must(keyboard.WriteString("y\r"))
		cmd.Stdin, cmd.Stderr = terminal, terminal
	}
	began := time.Now()
	err := cmd.Run()
	r := reply{data: stdout.Bytes(), took: milliseconds(time.Since(began)), handler: handlerTime(stderr.String())}
	if err != nil {
		var printed struct{ Error *command.Error }
		_, object, _ := strings.Cut(stderr.String(), "{")
		_ = json.Unmarshal([]byte("{"+object), &printed) // A crash prints no JSON.
		r.failure = cmp.Or(printed.Error, unanswered("%v: %s", err, &stderr))
		r.failure.Message = fmt.Sprintf("berth %s: %s", strings.Join(args, " "), r.failure.Message)
	}
	return r
}

// bridge is a running berth mcp-stdio.
type bridge struct {
	in  io.Writer
	out *bufio.Reader
}

func (b *bench) startBridge(cmd *exec.Cmd) *bridge {
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	b.atClose(func() { _, _ = in.Close(), cmd.Wait() }) // A signal may have ended it.
	started := &bridge{in, bufio.NewReaderSize(out, 1<<20)}
	started.ask(rpc("initialize", `{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}`))
	must(fmt.Fprintln(in, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`))
	return started
}

// ask returns the next message that is no notification.
func (b *bridge) ask(message []byte) reply {
	began := time.Now()
	must(b.in.Write(append(message, '\n')))
	for {
		line := must(b.out.ReadBytes('\n'))
		took := milliseconds(time.Since(began))
		if decode[struct{ Method string }](line).Method == "" {
			return reply{data: line, took: took}
		}
	}
}
