package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/command"
	"github.com/berth/berth/serve/gate"
)

const (
	soakClients  = 32
	restartPause = 100 * time.Millisecond
	// Clients that each wait for their reply cannot fill the queue. So at times
	// each sends several writes at once, which a slow remote holds up.
	burstPause  = 10 * time.Second
	burstWrites = (gate.MaxRunning+gate.MaxWaiting)/soakClients + 2
	slowRemote  = 100 * time.Millisecond
)

// fate is what happens to a stack during the soak.
type fate int

const (
	runsOn fate = iota
	restartsApps
	stopsWhole
)

// stack is a workspace, with what a request through the proxy takes.
type stack struct {
	apps.Workspace
	fate         fate
	host, cookie string
}

// load is the soak's clients, and the restarts that go on under them.
type load struct {
	*state
	stacks   []stack
	began    time.Time
	restarts int
	tally    *tally
}

func newLoad(s *state) *load {
	l := &load{state: s, tally: newTally()}
	for i, w := range s.workspaces {
		l.stacks = append(l.stacks, stack{Workspace: w, fate: []fate{runsOn, restartsApps}[i%2]})
	}
	l.stacks[len(l.stacks)-1].fate = stopsWhole
	return l
}

// admit gets the cookies, and publishes the function that is slow to answer.
func (l *load) admit() {
	for i := range l.stacks {
		_, l.stacks[i].host, l.stacks[i].cookie = l.visit(l.stacks[i].WorktreePath)
	}
	l.hub.Handle(spareFunction()["operation"].(string), func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(slowRemote)
		w.WriteHeader(http.StatusNoContent)
	})
	l.began = time.Now()
}

// restartApps works at the shell, so that other processes write to the database too.
func (l *load) restartApps(ctx context.Context) {
	v := newInventor(2)
	restless := slices.DeleteFunc(slices.Clone(l.stacks), func(s stack) bool { return s.fate == runsOn })
	for ; ctx.Err() == nil; time.Sleep(restartPause) {
		s := oneOf(v, restless...)
		steps := [][]string{{"apps", "restart", oneOf(v, appNames()...)}}
		if s.fate == stopsWhole {
			steps = [][]string{{"apps", "down"}, {"apps", "up"}}
		}
		for _, words := range steps {
			l.tally.count("restart at the shell", l.shell(false, append(words, "--json", "--workspace", s.ID)...), false)
		}
		l.restarts++
	}
}

func (l *load) runClient(ctx context.Context, seed uint64) {
	c, v := l.client.another(), newInventor(100+seed)
	for bursts := 0; ctx.Err() == nil; {
		if due := int(time.Since(l.began) / burstPause); due > bursts {
			bursts = due
			l.burst(bursts)
		}
		switch s := oneOf(v, l.stacks...); v.IntN(4) {
		case 0:
			l.read(c, v, s)
		case 1:
			l.write(c, v, s)
		default:
			l.browse(c, v, s)
		}
	}
}

func (l *load) burst(number int) {
	inParallel(burstWrites, burstWrites, func(i int) {
		c := l.client.another()
		r := l.call(c, []door{restDoor, mcpDoor}[i%2], "write in a burst", "invoke-api-function", arguments{"name": spareFunction()["name"]}, false)
		l.tally.noteBurst(number, r.failure != nil && r.failure.Code == command.QueueFull)
	})
}

// call counts a reply. If mayBeDown, the command is right to say that an app does not listen.
func (l *load) call(c *client, d door, kind, name string, args arguments, mayBeDown bool) (r reply) {
	if d == restDoor {
		r = c.overREST(name, args)
	} else {
		r = c.overMCP(name, args)
	}
	documented := false
	if r.failure != nil {
		switch r.failure.Code {
		case command.QueueFull:
			asREST := r.status == http.StatusTooManyRequests && r.header.Get("Retry-After") != ""
			documented = kind != "read" && r.failure.Retryable && (d == mcpDoor || asREST)
		case command.Unavailable:
			documented = mayBeDown
		}
		r.failure.Message = name + ": " + r.failure.Message
	}
	l.tally.count(fmt.Sprintf("%s over %s", kind, d), r, documented)
	return r
}

type order struct {
	name string
	args arguments
}

func (l *load) read(c *client, v *inventor, s stack) {
	workspace := arguments{"workspaceId": s.ID}
	o := oneOf(v,
		order{"get_workspace_status", workspace}, order{"get_workspace_status", workspace}, order{"get_workspace_console", workspace},
		order{"list_events", workspace}, order{"get_application_metrics", workspace}, order{"get_workspace_diagnostics", workspace},
		order{"list_workspaces", arguments{}}, order{"list-repositories", arguments{}}, order{"get-status", arguments{"path": s.WorktreePath}},
		order{"get-review", arguments{"reviewId": l.reviewID}}, order{published, arguments{}})
	l.call(c, oneOf(v, restDoor, mcpDoor), "read", o.name, o.args, false)
}

func (l *load) write(c *client, v *inventor, s stack) {
	orders := []order{
		{"issue_ticket", arguments{"workspaceId": s.ID, "application": oneOf(v, appNames()...)}},
		{"select-repository", arguments{"path": s.WorktreePath}},
		{"invoke-api-function", arguments{"name": "prs"}},
	}
	if s.fate != stopsWhole { // A stop would rightly cancel it.
		orders = append(orders, order{"start_workspace", arguments{"workspaceId": s.ID}})
	}
	o := oneOf(v, orders...)
	l.call(c, oneOf(v, restDoor, mcpDoor), "write", o.name, o.args, o.name == "issue_ticket" && s.fate != runsOn)
}

// browse allows berth's pages for an app that is down, or that ended under a request.
func (l *load) browse(c *client, v *inventor, s stack) {
	request := must(http.NewRequest(http.MethodGet, c.URL+"/"+v.word()+"?page="+v.word(), nil))
	request.Host, request.Header = s.host, http.Header{"Cookie": {s.cookie}}
	r := c.send(request)
	if r.failure == nil && (r.status != http.StatusOK || string(r.data) != "ok\n") {
		_, page, _ := bytes.Cut(r.data, []byte("<h1>"))
		r.failure = command.Errorf(command.Code(fmt.Sprint(r.status)), "%.300s", page)
	}
	l.tally.count("proxy", r, s.fate != runsOn && (r.status == http.StatusServiceUnavailable || r.status == http.StatusBadGateway))
}
