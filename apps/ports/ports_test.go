package ports_test

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/apps/ports"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
)

func TestAListenerOnEitherFamilyIsSeen(t *testing.T) {
	for _, host := range []netip.Addr{ports.Loopback4, ports.Loopback6} {
		listener, err := net.Listen("tcp", netip.AddrPortFrom(host, 0).String())
		if err != nil {
			berthtest.Lacks(t, "the address "+host.String())
		}
		defer listener.Close()
		address := listener.Addr().(*net.TCPAddr)
		if ports.Free(address.Port) {
			t.Errorf("%v counts as free", address)
		}
		for pid, want := range map[int]netip.Addr{os.Getpid(): host, os.Getppid(): {}} {
			listeners, err := ports.Listening([]int{pid}, (*exec.Cmd).Run)
			if got := listeners.Host(address.Port); err != nil || got != want {
				t.Errorf("process %d holds %v on %v, %v; want %v", pid, address, got, err, want)
			}
		}
	}
}

func TestAStrangerOnLoopbackShadowsAnOwnWildcard(t *testing.T) {
	listeners := ports.Listeners{
		{Address: netip.MustParseAddrPort("0.0.0.0:80"), Own: true},
		{Address: netip.MustParseAddrPort("[::]:80"), Own: true},
		{Address: netip.MustParseAddrPort("127.0.0.1:80")},
	}
	if got := fmt.Sprint(listeners.Reach(80)); got != "[[::1]:80]" {
		t.Errorf("got %s", got)
	}
}

// leaser returns a function that leases the ports of an app named web.
func leaser(t *testing.T, declared []manifest.Port) func(starting ...string) []int {
	store := db.New(filepath.Join(t.TempDir(), "berth.db"))
	t.Cleanup(func() { store.Close() })
	_, err := store.SaveWorkspace(t.Context(), db.Workspace{ID: "w", Name: "w"})
	berthtest.Must(t, err)
	return func(starting ...string) []int {
		table, err := ports.Lease(t.Context(), store, "w", []manifest.App{{Name: "web", Ports: declared}}, starting)
		berthtest.Must(t, err)
		return table["web"]
	}
}

func TestLeasesFollowTheirVariablesAndMoveOnlyAtAStart(t *testing.T) {
	declared := []manifest.Port{{Variable: "A"}, {}, {Variable: "B"}}
	lease := leaser(t, declared)

	want := lease()
	if slices.ContainsFunc(want, ports.Ephemeral) || slices.Min(want) < 10_000 {
		t.Errorf("%v are not of the pool", want)
	}
	slices.Reverse(declared)
	slices.Reverse(want)
	stranger, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", want[0]))
	berthtest.Must(t, err)
	defer stranger.Close()
	if got := lease("other"); !slices.Equal(got, want) {
		t.Errorf("a running app has %v, want %v", got, want)
	}
	if got := lease("web"); slices.Contains(want, got[0]) || !slices.Equal(got[1:], want[1:]) {
		t.Errorf("%v became %v; want the first alone to move", want, got)
	}
}

func TestAPortMovesOnlyForAStrangerOfItsProtocol(t *testing.T) {
	declared := []manifest.Port{{Protocol: "udp"}, {Protocol: "udp"}, {Protocol: "http"}}
	lease := leaser(t, declared)
	before := lease()
	for _, port := range []int{before[0], before[2]} {
		stranger, err := net.ListenPacket("udp", fmt.Sprint("127.0.0.1:", port))
		berthtest.Must(t, err)
		defer stranger.Close()
	}
	stranger, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", before[1]))
	berthtest.Must(t, err)
	defer stranger.Close()

	if slices.ContainsFunc(before, ports.Free) {
		t.Errorf("one of %v counts as free", before)
	}
	if got := lease("web"); slices.Contains(before, got[0]) || !slices.Equal(got[1:], before[1:]) {
		t.Errorf("%v became %v; want the first alone to move", before, got)
	}
}
