package atspi

import (
	"context"
	"fmt"
	"hash/fnv"
	"image"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sync/errgroup"
)

const (
	// mostNodes bounds the walk of a table with a million cells.
	mostNodes = 20_000
	// mostCharacters bounds an element's value.
	mostCharacters = 4000
	// mostWorkers keeps the unanswered questions within what a bus allows.
	mostWorkers = 16
)

// Element is something that shows on the screen.
type Element struct {
	// Ref stays the same while the element lives, and means nothing on another bus.
	Ref               string
	Role, Name, Value string
	States            []string
	// Bounds is the part of it that is on the screen.
	Bounds image.Rectangle
}

// Tree is the elements of every app on a bus, each before its children.
type Tree struct {
	Elements []Element
	// Apps counts the apps that publish a tree.
	Apps int
	// Partial says that the read ran out of time or room.
	Partial bool
}

type reader struct {
	ctx     context.Context
	conn    *dbus.Conn
	address string
	screen  image.Rectangle
	workers errgroup.Group
	visited atomic.Int32
}

// Read returns as much as the apps tell before ctx ends.
func Read(ctx context.Context, address string, screen image.Rectangle) (Tree, error) {
	conn, err := dbus.Connect(address, dbus.WithContext(ctx))
	if err != nil {
		return Tree{}, fmt.Errorf("cannot reach the accessibility bus: %w", err)
	}
	defer conn.Close()
	r := &reader{ctx: ctx, conn: conn, address: address, screen: screen}
	r.workers.SetLimit(mostWorkers)

	apps := r.children(node{registry, "/org/a11y/atspi/accessible/root"})
	roots := make([]branch, len(apps))
	for i, app := range apps {
		r.workers.Go(func() error {
			// Chromium builds a page's tree only for a client that asks such things.
			answer[map[string]string](r.ask(app, prefix+"Accessible.GetAttributes"))
			r.descend(&roots[i], app)
			return nil
		})
	}
	_ = r.workers.Wait() // No worker fails.
	return Tree{
		Elements: flatten(nil, roots, ""),
		Apps:     len(apps),
		Partial:  ctx.Err() != nil || r.visited.Load() > mostNodes,
	}, nil
}

// branch is an object with those under it. Its element is nil if it says nothing.
type branch struct {
	element  *Element
	children []branch
}

// flatten drops a label that only repeats what its button or link is named.
func flatten(elements []Element, branches []branch, named string) []Element {
	for _, b := range branches {
		within := named
		if e := b.element; e != nil && (e.Name != named || e.Role != "static" && e.Role != "label") {
			elements, within = append(elements, *e), e.Name
		}
		elements = flatten(elements, b.children, within)
	}
	return elements
}

func (r *reader) children(n node) []node {
	return answer[[]node](r.ask(n, prefix+"Accessible.GetChildren"))
}

func (r *reader) descend(b *branch, n node) {
	children := r.children(n)
	b.children = make([]branch, len(children))
	for i, child := range children {
		if r.visited.Add(1) > mostNodes || r.ctx.Err() != nil {
			return
		}
		visit := func() error {
			r.visit(&b.children[i], child)
			return nil
		}
		if !r.workers.TryGo(visit) {
			_ = visit()
		}
	}
}

func (r *reader) visit(b *branch, n node) {
	state := answer[states](r.ask(n, prefix+"Accessible.GetState"))
	if !state.has(showing) && (!n.isGTK4() || !state.has(visible)) {
		return
	}
	b.element = r.describe(n, state)
	r.descend(b, n)
}

func (r *reader) describe(n node, state states) *Element {
	role, name := r.ask(n, prefix+"Accessible.GetRoleName"), r.askProperty(n, "Accessible", "Name")
	// Toolkits log a complaint when asked for an interface that an object lacks.
	interfaces := answer[[]string](r.ask(n, prefix+"Accessible.GetInterfaces"))
	offers := func(iface string) bool { return slices.Contains(interfaces, prefix+iface) }
	e := &Element{Ref: r.refOf(n), Role: answer[string](role), Name: clip(answer[string](name)), States: state.names()}
	switch {
	case e.Role == "password text":
	case offers("Text") && (state.has(editable) || e.Role == "text" || e.Role == "entry" || e.Role == "terminal"):
		length := answer[int32](r.askProperty(n, "Text", "CharacterCount"))
		e.Value = clip(answer[string](r.ask(n, prefix+"Text.GetText", int32(0), min(length, mostCharacters+1))))
	case offers("Value"):
		e.Value = strconv.FormatFloat(answer[float64](r.askProperty(n, "Value", "CurrentValue")), 'g', -1, 64)
	}
	if !offers("Component") || strings.TrimSpace(e.Name+e.Value) == "" && !state.has(focusable) && !state.has(editable) {
		return nil
	}
	if e.Bounds = r.boundsOf(n).Intersect(r.screen); e.Bounds.Empty() {
		return nil
	}
	return e
}

func (r *reader) boundsOf(n node) image.Rectangle {
	const screen, window uint32 = 0, 1
	origin := screen
	if n.isGTK4() {
		origin = window
	}
	box := answer[struct{ X, Y, Width, Height int32 }](r.ask(n, prefix+"Component.GetExtents", origin))
	corner := image.Pt(int(box.X), int(box.Y))
	return image.Rectangle{corner, corner.Add(image.Pt(int(box.Width), int(box.Height)))}
}

func (r *reader) refOf(n node) string {
	const sevenDigits = 36 * 36 * 36 * 36 * 36 * 36 * 36
	hash := fnv.New64a()
	fmt.Fprint(hash, n, r.address)
	return "e" + strconv.FormatUint(hash.Sum64()%sevenDigits, 36)
}

func clip(text string) string {
	if runes := []rune(text); len(runes) > mostCharacters {
		return string(runes[:mostCharacters]) + "…"
	}
	return text
}
