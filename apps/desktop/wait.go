package desktop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/command"
)

type waitInput struct {
	Target
	Text    string `json:"text,omitempty" arg:"TEXT" flag:"text" jsonschema:"part of a window's title, or of an element's name or value, in any case"`
	Gone    bool   `json:"gone,omitempty" flag:"gone" jsonschema:"wait until nothing has the text"`
	StillMS int    `json:"stillMs,omitempty" flag:"still-ms" range:"20,10000" jsonschema:"how long without change is still; default 300"`
	Timeout int    `json:"timeout,omitempty" flag:"timeout" range:"1,3600" jsonschema:"seconds; default 30"`
	pictureChoice
}

// Awaited is what a wait found.
type Awaited struct {
	Shot
	Window  *Window  `json:"window,omitempty"`
	Element *Element `json:"element,omitempty"`
}

func (s *Service) waitCommand() *command.Command {
	return command.New(tool("wait", command.Read, command.Spec{
		Summary:  "Wait until a desktop app shows some text, or else until its picture is still",
		Examples: []string{"berth desktop wait editor", `berth desktop wait editor "Save as" --timeout 5`},
	}), func(ctx context.Context, call *command.Call, in waitInput) (Awaited, error) {
		if in.Gone && in.Text == "" {
			return Awaited{}, command.Errorf(command.InvalidArguments, "gone needs a text")
		}
		return onScreen(ctx, s, call, in.Target, nil, func(ctx context.Context, on session) (Awaited, error) { return on.wait(ctx, in) })
	}, func(v *command.View, found Awaited) {
		if e := found.Element; e != nil {
			v.Say("%s  %s  %s", e.Ref, e.Role, e.Name)
		}
		showShot(v, found.Shot)
	})
}

func (on session) wait(ctx context.Context, in waitInput) (found Awaited, err error) {
	const usualTimeout, usualStillMS = 30, 300
	waiting, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(in.Timeout, usualTimeout))*time.Second)
	defer cancel()
	obstacle := fmt.Sprintf("does not show %.200q", in.Text)
	switch {
	case in.Text == "":
		obstacle = "keeps changing its picture"
		err = on.awaitStill(waiting, time.Duration(cmp.Or(in.StillMS, usualStillMS))*time.Millisecond)
	case in.Gone:
		obstacle = fmt.Sprintf("still shows %.200q", in.Text)
		fallthrough
	default:
		found, err = on.awaitText(waiting, in.Text, in.Gone)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return found, command.Errorf(command.Timeout, "%s %s", on.Application, obstacle).
			WithHint("inspect it or take a screenshot, or wait again").WithDetails(on.Screen)
	} else if err != nil {
		return found, err
	}
	found.Shot = on.aftermath(ctx, in.pictureChoice)
	return found, nil
}

// awaitText polls, since text can change with nothing drawn. It rests as long as
// it reads, to leave a busy app time for its own work.
func (on session) awaitText(ctx context.Context, text string, gone bool) (Awaited, error) {
	const leastRest = 30 * time.Millisecond
	for {
		began := time.Now()
		seen, err := on.inspect(ctx)
		if err != nil {
			return Awaited{}, err
		}
		found := seen.find(text)
		if shows := found.Window != nil || found.Element != nil; shows && !gone || !shows && gone && !seen.Truncated {
			return found, nil
		}
		select {
		case <-time.After(max(leastRest, time.Since(began))):
		case <-ctx.Done():
			return Awaited{}, ctx.Err()
		}
	}
}

func (seen Inspection) find(text string) (found Awaited) {
	has := func(within string) bool { return strings.Contains(strings.ToLower(within), strings.ToLower(text)) }
	if i := slices.IndexFunc(seen.Windows, func(w Window) bool { return has(w.Title) }); i >= 0 {
		found.Window = &seen.Windows[i]
	}
	// The button "OK" is meant, and not the label "Bookmarks" before it.
	i := slices.IndexFunc(seen.Elements, func(e Element) bool { return strings.EqualFold(e.Name, text) })
	if i < 0 {
		i = slices.IndexFunc(seen.Elements, func(e Element) bool { return has(e.Name) || has(e.Value) })
	}
	if i >= 0 {
		found.Element = &seen.Elements[i]
	}
	return found
}
