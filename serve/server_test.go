package serve_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/serve"
)

func (f *fixture) wantServerFile() {
	f.Helper()
	text, err := os.ReadFile(f.dir.ServerFile())
	berthtest.Must(f, err)
	type file struct {
		Version, Port, PID int
		URL, Token         string
	}
	equal(f, decode[file](f, string(text)), file{1, f.Port, os.Getpid(), fmt.Sprintf("http://127.0.0.1:%d", f.Port), f.Token})
	info, err := os.Stat(f.dir.ServerFile())
	berthtest.Must(f, err)
	equal(f, info.Mode().Perm(), 0o600)
}

func (f *fixture) wantStopped() {
	f.Helper()
	equal(f, f.status(), serve.Status{})
	_, err := os.Stat(f.dir.ServerFile())
	equal(f, errors.Is(err, fs.ErrNotExist), true)
}

func TestPortAndTokenSurviveARestart(t *testing.T) {
	f := started(t)
	first := f.Status
	equal(t, regexp.MustCompile(`^berth_[0-9a-f]{64}$`).MatchString(f.Token), true)
	f.wantServerFile()
	wantCode(t, f.start(0), command.Conflict)
	f.wantServerFile()

	equal(t, string(f.operate("stop_server")), `{"stopped":true}`)
	f.wantStopped()
	equal(t, string(f.operate("stop_server")), `{"stopped":false}`)
	berthtest.Must(t, f.start(0))
	equal(t, f.Status, first)
}

func TestAStrangerOnThePort(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		t.Run(host, func(t *testing.T) {
			f := started(t)
			taken := f.Port
			f.operate("stop_server")
			stranger, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(taken)))
			if err != nil {
				t.Skip(err)
			}
			defer stranger.Close()

			wantCode(t, f.start(taken), command.Conflict)
			berthtest.Must(t, f.start(0))
			equal(t, f.Port != taken, true)
			f.wantServerFile()
			f.URL = "http://" + net.JoinHostPort(host, strconv.Itoa(f.Port))
			equal(t, f.do("GET /api/v1/info", "").status, 200)

			stranger.Close()
			for _, asked := range []int{taken, 0} { // A port that was asked for is remembered.
				f.operate("stop_server")
				berthtest.Must(t, f.start(asked))
				equal(t, f.Port, taken)
			}
		})
	}
}

func TestRotation(t *testing.T) {
	f := started(t)
	next, _ := f.events("GET /api/notes/events", "")
	restWait, _ := f.begin("POST /api/v1/command/wait", "")
	mcpWait, _ := f.begin("POST /mcp", toolCall(1, "wait", "{}"))
	write, _ := f.begin("POST /mcp", toolCall(1, "hold", "{}"))
	f.await("the calls run", &f.began, 3)

	berthtest.Must(t, serve.Reload(t.Context(), f.dir)) // With the same token, it ends nothing.
	f.notes <- note{}
	equal(t, next(), "data: {}")

	f.operate("rotate_token")
	f.do("GET /api/v1/info", "").wantFailure(t, 401, command.Forbidden)
	(<-restWait).wantFailure(t, 401, command.Forbidden)
	(<-mcpWait).wantFailure(t, 401, command.Forbidden)
	equal(t, next(), "event: error")
	contains(t, next(), "rotated")
	equal(t, next(), "")
	f.release()
	contains(t, (<-write).body, `"structuredContent":{}`)

	f.Status = f.status()
	f.wantServerFile()
	equal(t, f.do("GET /api/v1/info", "").status, 200)
}

func TestAStoppingServerFinishesItsWrites(t *testing.T) {
	f := started(t)
	write, _ := f.begin("POST /api/v1/command/hold", "")
	wait, _ := f.begin("POST /mcp", toolCall(1, "wait", "{}"))
	f.await("the calls run", &f.began, 2)
	stopped := make(chan *command.Error)
	go func() {
		_, failure := f.registry.Invoke(t.Context(), command.Caller{Operator: true}, "stop_server", nil)
		stopped <- failure
	}()
	(<-wait).wantFailure(t, 503, command.Unavailable)

	berthtest.Eventually(t, "another server can start", func() bool { return f.start(0) == nil })
	f.release()
	equal(t, (<-write).status, 200)
	equal(t, <-stopped, nil)
	f.wantServerFile()
}

func TestACallInsideTheServerCanTurnItOff(t *testing.T) {
	f := started(t)
	equal(t, f.do("POST /api/v1/command/disable", "").status, 200)
	f.wantStopped()
	<-f.exited
	wantCode(t, f.start(0), command.PreconditionFailed)
}

func TestServerEndsWithItsStateFolder(t *testing.T) {
	t.Parallel()
	f := started(t)
	berthtest.Must(t, os.RemoveAll(string(f.dir)))
	berthtest.Eventually(t, "the server is gone", func() bool { return f.do("GET /api/v1/info", "").status == 0 })
}

func TestLookingCreatesNothing(t *testing.T) {
	f := newFixture(t)
	berthtest.Must(t, serve.Reload(t.Context(), f.dir))
	f.operate("get_info")
	f.operate("list_tools")
	f.wantStopped()
	_, err := os.Stat(string(f.dir))
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}
