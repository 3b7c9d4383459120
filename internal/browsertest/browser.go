// Package browsertest drives a headless Chromium that can reach loopback alone.
package browsertest

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/berth/berth/internal/berthtest"
)

// Tab is a page of a browser. Its methods fail the test when a step goes wrong.
type Tab struct {
	t testing.TB
	// Context is for chromedp's own actions.
	Context context.Context

	mu        sync.Mutex
	requested []string
	// dialled holds each WebSocket's URL, and sockets those that have had a message.
	dialled map[network.RequestID]string
	sockets []string
}

// Start starts a browser with a new profile, and returns its first tab. If
// tlsAddress is given, every name under .test leads there, whatever its certificate.
func Start(t testing.TB, tlsAddress string) *Tab {
	t.Helper()
	berthtest.Need(t, "chromium")
	rules := []string{"MAP * ~NOTFOUND", "EXCLUDE localhost", "EXCLUDE *.localhost", "EXCLUDE 127.0.0.1"}
	if tlsAddress != "" {
		rules = slices.Insert(rules, 0, "MAP *.test "+tlsAddress)
	}
	scratch := TempDir(t)
	allocator, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.StartTimeout(berthtest.Patience), chromedp.DisableGPU,
		chromedp.Env("TMPDIR="+scratch, "XDG_CONFIG_HOME="+scratch, "XDG_CACHE_HOME="+scratch),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", strings.Join(rules, ", ")),
		chromedp.Flag("ignore-certificate-errors", tlsAddress != ""),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // As root it starts no other way.
	)...)
	t.Cleanup(cancel)
	return newTab(allocator, t)
}

// TempDir is a TMPDIR for Chromium, which leaves a folder there when it is stopped.
// It must be made before the browser, in order to be removed after it.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "chromium") //nolint:usetesting // That path is too long for the socket that it keeps there.
	berthtest.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// NewTab opens another tab, with the same cookies and storage, for a test or its subtest.
func (tab *Tab) NewTab(t testing.TB) *Tab { return newTab(tab.Context, t) }

func newTab(parent context.Context, t testing.TB) *Tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(parent)
	t.Cleanup(cancel)
	tab := &Tab{t: t, Context: ctx, dialled: map[network.RequestID]string{}}
	berthtest.Must(t, chromedp.Listen(ctx, tab.note))
	return tab
}

func (tab *Tab) note(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		tab.requested = append(tab.requested, event.Request.URL)
	case *network.EventWebSocketCreated:
		tab.requested, tab.dialled[event.RequestID] = append(tab.requested, event.URL), event.URL
	case *network.EventWebSocketFrameReceived:
		if url := tab.dialled[event.RequestID]; !slices.Contains(tab.sockets, url) {
			tab.sockets = append(tab.sockets, url)
		}
	}
}

// AwaitSocket waits for a message on a WebSocket whose URL has the prefix.
func (tab *Tab) AwaitSocket(prefix string) {
	tab.t.Helper()
	berthtest.Eventually(tab.t, "a message comes from "+prefix, func() bool {
		tab.mu.Lock()
		defer tab.mu.Unlock()
		return slices.ContainsFunc(tab.sockets, func(url string) bool { return strings.HasPrefix(url, prefix) })
	})
}

// Requested lists the URLs that the tab has asked for. None has a fragment, as
// none is sent.
func (tab *Tab) Requested() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.requested)
}

func run[T any](tab *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(tab.Context, berthtest.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Run runs one of chromedp's actions.
func Run[T any](tab *Tab, action chromedp.Action[T]) T {
	tab.t.Helper()
	value, err := run(tab, action)
	berthtest.Must(tab.t, err)
	return value
}

// Open goes to a URL.
func (tab *Tab) Open(url string) {
	tab.t.Helper()
	Run(tab, chromedp.Navigate(url))
}

// Eval returns the value of a JavaScript expression, once any promise has settled.
func Eval[T any](tab *Tab, expression string) T {
	tab.t.Helper()
	return Run(tab, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Await waits until a JavaScript expression is true. The page may change meanwhile.
func (tab *Tab) Await(expression string) {
	tab.t.Helper()
	held := false
	defer func() {
		if !held {
			shown, _ := run(tab, chromedp.Evaluate[string](`location.href + "\n" + document.body?.innerText`))
			tab.t.Logf("the tab shows %s", shown)
		}
	}()
	berthtest.Eventually(tab.t, expression, func() bool {
		held, _ = run(tab, chromedp.Evaluate[bool]("Boolean("+expression+")")) // It fails between two pages.
		return held
	})
}
