package e2e_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/browsertest"
)

// markup would leave an element, were it ever parsed. It is a valid branch name.
const markup = "<img/src=x/onerror=alert(1)>"

// dashboardTab is the dashboard in a browser.
type dashboardTab struct {
	*browsertest.Tab
	t *testing.T
	// logged lists what the page has had the browser's console say.
	logged func() []string
}

func openDashboard(t *testing.T, d *berthtest.Dir) dashboardTab {
	var (
		mu        sync.Mutex
		messages  []string
		listening sync.WaitGroup
	)
	t.Cleanup(listening.Wait) // It comes after the browser's end.
	tab := dashboardTab{browsertest.Start(t, ""), t, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(messages)
	}}
	console := chromedp.Console(tab.Context)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			mu.Lock()
			messages = append(messages, message.String())
			mu.Unlock()
		}
	})
	browsertest.Run(tab.Tab, chromedp.EmulateViewport(1280, 800))
	tab.Open(dashboardLink(d).URL)
	tab.shows(".connection", "Live")
	return tab
}

// element is an expression for the first match of a selector that has the text, or is labelled with it.
func element(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find((e) => (e.ariaLabel ?? e.textContent).includes(%q))`, selector, text)
}

func (tab dashboardTab) shows(selector, text string) {
	tab.t.Helper()
	tab.Await(element(selector, text))
}

func (tab dashboardTab) lacks(selector, text string) {
	tab.t.Helper()
	tab.Await("!" + element(selector, text))
}

// press works a link or a button from the keyboard.
func (tab dashboardTab) press(selector, text string) {
	tab.t.Helper()
	tab.focus(selector, text)
	tab.keys("\r")
}

func (tab dashboardTab) focus(selector, text string) {
	tab.t.Helper()
	tab.Await(fmt.Sprintf("((e) => (e?.focus(), e && document.activeElement == e))(%s)", element(selector, text)))
}

func (tab dashboardTab) keys(keys string, options ...chromedp.KeyOption) {
	tab.t.Helper()
	browsertest.Run(tab.Tab, chromedp.KeyEvent(keys, options...))
}

// wantSound checks that no text has become markup, that the view fits a phone,
// and that the console is empty.
func (tab dashboardTab) wantSound() {
	tab.t.Helper()
	wantEqual(tab.t, "images", browsertest.Eval[int](tab.Tab, `document.querySelectorAll("img:not(.brand img)").length`), 0)
	browsertest.Run(tab.Tab, chromedp.EmulateViewport(360, 740))
	tab.Await(`innerWidth == 360 && [document.documentElement, ...document.querySelectorAll(".scroll")].every((e) => e.scrollWidth <= e.clientWidth)`)
	browsertest.Run(tab.Tab, chromedp.EmulateViewport(1280, 800))
	if logged := tab.logged(); len(logged) > 0 {
		tab.t.Errorf("the console has %q", logged)
	}
}
