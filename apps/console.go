package apps

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/apps/logs"
	"github.com/berth/berth/command"
)

const (
	defaultLines = 200
	// consoleBytes leaves room for MCP, which sends a result twice, once escaped.
	consoleBytes = 320 << 10
)

// Console is a page of a workspace's output.
type Console struct {
	WorkspaceID string      `json:"workspaceId"`
	Lines       []logs.Line `json:"lines"`
	Cursor      string      `json:"cursor"`
	Truncated   bool        `json:"truncated"`
}

// followedLine is a line of a stream. For a person it also has the width of the
// names that may come, since no line can wait for the others.
type followedLine struct {
	logs.Line
	NameWidth int `json:"nameWidth,omitempty"`
}

type logsInput struct {
	Target
	Application string `json:"application,omitempty" arg:"APP" complete:"apps" jsonschema:"only this application's lines"`
	LineLimit   *int   `json:"lineLimit,omitempty" flag:"lines,n" range:"0,1000000" jsonschema:"how many lines; 200 by default"`
	Grep        string `json:"grep,omitempty" flag:"grep" jsonschema:"only lines that match this regular expression"`
	Since       string `json:"since,omitempty" flag:"since" jsonschema:"only lines newer than this: a duration such as 5m, or an RFC 3339 time"`
	After       string `json:"after,omitempty" flag:"after" jsonschema:"the cursor of an earlier result: only what came later"`
	Raw         bool   `json:"raw,omitempty" flag:"raw" only:"operator" jsonschema:"keep colour codes, and text that looks like a credential"`
	Styled      bool   `json:"styled,omitempty" flag:"styled" only:"operator" jsonschema:"in JSON, list each line's colours beside its scrubbed text"`
}

func (s *Service) logsCommand() *command.Command {
	console := command.New(command.Spec{
		Name: "get_workspace_console", Shell: "apps logs", TopLevel: true,
		Summary:     "Show the newest output of a workspace's apps",
		Description: "Pass the cursor of a result as after, to get only what came later.",
		Examples:    []string{"berth logs", "berth logs api -f", "berth logs --grep 'error|panic' --since 10m"},
		Risk:        command.Read, Audience: command.Anyone, Toolset: command.Orchestration,
		Routes: []command.Route{{Method: http.MethodGet, Path: applicationRoute + "/output", Member: "lines"}},
	}, s.console, showConsole)
	return command.WithFollow(console, s.followConsole, func(v *command.View, line followedLine) { showLine(v, line.Line, line.NameWidth) })
}

func (s *Service) console(ctx context.Context, call *command.Call, in logsInput) (Console, error) {
	w, query, err := s.logQuery(ctx, call, in)
	if err != nil {
		return Console{}, err
	}
	if !call.Reading {
		query.MaxBytes = consoleBytes
	}
	page, err := logs.Read(s.home.Logs(w.ID), query)
	return Console{w.ID, page.Lines, page.Cursor, page.Truncated}, explainCursor(err)
}

func (s *Service) followConsole(ctx context.Context, call *command.Call, in logsInput, emit func(followedLine) error) error {
	w, query, err := s.logQuery(ctx, call, in)
	if err != nil {
		return err
	}
	var current func() []string
	if in.Application == "" {
		current = func() []string {
			if now, err := s.Status(ctx, Place{w.ID, w.WorktreePath}); err == nil {
				w = now
			}
			return w.names()
		}
	}
	return explainCursor(logs.Follow(ctx, s.home.Logs(w.ID), query, current, func(page logs.Page) error {
		width := 0
		if call.Reading && in.Application == "" {
			for _, name := range w.names() {
				width = max(width, utf8.RuneCountInString(name))
			}
		}
		for _, line := range page.Lines {
			if err := emit(followedLine{line, width}); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (s *Service) logQuery(ctx context.Context, call *command.Call, in logsInput) (w Workspace, query logs.Query, err error) {
	query = logs.Query{Limit: defaultLines, After: in.After, Raw: in.Raw, Styled: in.Styled}
	if in.LineLimit != nil {
		query.Limit = *in.LineLimit
	}
	if in.Raw {
		call.Reveal()
	}
	if query.Grep, err = compilePattern("grep", in.Grep); err != nil {
		return w, query, err
	}
	if query.Since, err = parseSince(in.Since); err != nil {
		return w, query, err
	}
	place, err := s.Locate(ctx, call, in.Target)
	if err != nil {
		return w, query, err
	}
	if w, err = s.statusKnowing(ctx, place, optional(in.Application)); err != nil {
		return w, query, err
	}
	if query.Apps = w.names(); in.Application != "" {
		query.Apps, err = appsNamed([]string{in.Application}, w.names())
	}
	return w, query, err
}

func compilePattern(argument, pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, command.Errorf(command.InvalidArguments, "argument %q: %.300v", argument, err)
	}
	return compiled, nil
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	}
	since, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return since, command.Errorf(command.InvalidArguments, `argument "since" must be a duration such as 90s, 5m or 2h, or an RFC 3339 time`)
	}
	return since, nil
}

func explainCursor(err error) error {
	if errors.Is(err, logs.ErrBadCursor) {
		return command.Errorf(command.InvalidArguments, `argument "after" is not a cursor`).WithHint(`pass the "cursor" of an earlier result, unchanged`)
	}
	return err
}

func showConsole(v *command.View, console Console) {
	width := 0
	for _, line := range console.Lines {
		width = max(width, utf8.RuneCountInString(line.Application))
	}
	for _, line := range console.Lines {
		showLine(v, line, width)
	}
}

func showLine(v *command.View, line logs.Line, nameWidth int) {
	text := command.Plain.Of(line.Text)
	if strings.Contains(line.Text, "\x1b") { // Only --raw leaves these in.
		text.Tone = command.Verbatim
	}
	v.Line(command.Faint.Of(line.Time.Local().Format(time.TimeOnly+" ")),
		command.Label.Of(fmt.Sprintf("%-*s", nameWidth, line.Application)), command.Faint.Of(" │ "), text)
}
