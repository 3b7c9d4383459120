package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/repos"
)

type gitArgs map[string]any

// gitDoor calls git commands by wire name: as the operator at the shell or, if
// it has a server, as an agent.
type gitDoor struct {
	*berthtest.Machine
	server *httpAgent
}

// gitReply is a command's data, or its failure.
type gitReply struct {
	Data  json.RawMessage
	Error *berthtest.Failure
}

// throughBothDoors runs a test at the shell and through the server. setUp can
// change the machine before the server starts.
func throughBothDoors(t *testing.T, test func(*testing.T, gitDoor), setUp ...func(*berthtest.Machine)) {
	t.Parallel()
	for _, name := range []string{"shell", "server"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			door := gitDoor{Machine: berthtest.New(t)}
			for _, change := range setUp {
				change(door.Machine)
			}
			if name == "server" {
				door = agentDoor(door.Machine)
			}
			test(t, door)
		})
	}
}

func agentDoor(m *berthtest.Machine) gitDoor { return gitDoor{m, new(startServer(m.Folder()))} }

// try calls a command on the worktree at d. Any goroutine may call it.
func (door gitDoor) try(d *berthtest.Dir, name string, args gitArgs) (reply gitReply) {
	all := repos.New("", nil, nil).Commands()
	c := all[slices.IndexFunc(all, func(c *command.Command) bool { return c.Name == name })]
	var text string
	if door.server == nil {
		result := d.Run(shellWordsFor(c, args)...)
		if text = result.Stderr; result.Status == 0 {
			return gitReply{Data: json.RawMessage(result.Stdout)}
		}
	} else {
		sent := gitArgs{}
		if c.InputSchema().Properties["repositoryId"] != nil {
			sent["path"] = d.Path
		}
		maps.Copy(sent, args)
		text = door.post(name, sent)
	}
	if json.Unmarshal([]byte(text), &reply) != nil {
		reply.Error = &berthtest.Failure{Error: command.Error{Message: text}}
	}
	return reply
}

func (door gitDoor) post(name string, args gitArgs) string {
	body, _ := json.Marshal(args)
	request, _ := http.NewRequest(http.MethodPost, door.server.URL+"/api/v1/command/"+name, strings.NewReader(string(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + door.server.Token}, "Content-Type": {"application/json"}}
	response, err := (&http.Client{Timeout: 3 * berthtest.Patience}).Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

func shellWordsFor(c *command.Command, args gitArgs) []string {
	words, positional := append([]string{"--json"}, strings.Fields(c.Shell)...), []string{"--"}
	for _, p := range c.Params() {
		switch value := args[p.Name].(type) {
		case nil:
		case []string:
			positional = append(positional, value...)
		default:
			if p.Arg != "" {
				positional = append(positional, fmt.Sprint(value))
			} else {
				words = append(words, fmt.Sprintf("--%s=%v", p.Flags[0], value))
			}
		}
	}
	return append(words, positional...)
}

func (door gitDoor) ok(d *berthtest.Dir, name string, args gitArgs) string {
	door.T.Helper()
	reply := door.try(d, name, args)
	if reply.Error != nil {
		door.T.Fatalf("%s %v: %+v %s", name, args, reply.Error.Error, reply.Error.Details)
	}
	return string(reply.Data)
}

func gitData[T any](door gitDoor, d *berthtest.Dir, name string, args gitArgs) T {
	door.T.Helper()
	return parseJSON[T](door.T, door.ok(d, name, args))
}

// fails returns all the text of a failure that must have the code.
func (door gitDoor) fails(code command.Code, d *berthtest.Dir, name string, args gitArgs) string {
	door.T.Helper()
	reply := door.try(d, name, args)
	if reply.Error == nil || reply.Error.Code != code {
		door.T.Fatalf("%s %v: want %s, got %s %+v", name, args, code, reply.Data, reply.Error)
	}
	return reply.Error.Message + "\n" + reply.Error.Hint + "\n" + string(reply.Error.Details)
}

// unborn makes a registered repository with no commit.
func (door gitDoor) unborn() *berthtest.Dir {
	d := door.Folder()
	d.Git("init", "--quiet", "--initial-branch=main")
	door.ok(d, "open-repository", gitArgs{"path": d.Path})
	return d
}

// repository makes a registered repository with a.txt and b.txt on main.
func (door gitDoor) repository() *berthtest.Dir {
	d := door.unborn()
	commitFiles(d, "a.txt", "a\n", "b.txt", "b\n", ".gitignore", ".env\n*.sqlite3\n")
	return d
}

// commitFiles writes pairs of name and content, commits all, and returns the commit.
func commitFiles(d *berthtest.Dir, pairs ...string) string {
	d.T.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		d.Write(pair[0], pair[1])
	}
	d.Commit()
	return d.Git("rev-parse", "HEAD")
}

// branchWith makes a branch off main with one more commit, and returns to main.
func branchWith(d *berthtest.Dir, branch string, pairs ...string) {
	d.T.Helper()
	d.Git("switch", "--quiet", "--create", branch)
	commitFiles(d, pairs...)
	d.Git("switch", "--quiet", "main")
}

// addOrigin gives a repository a bare remote that has main.
func addOrigin(d *berthtest.Dir) *berthtest.Dir {
	origin := d.Folder()
	origin.Git("init", "--quiet", "--bare", "--initial-branch=main")
	d.Git("remote", "add", "origin", origin.Path)
	d.Git("push", "--quiet", "--set-upstream", "origin", "main")
	return origin
}

// pushElsewhere adds a commit to a remote's main from another clone.
func pushElsewhere(origin *berthtest.Dir, pairs ...string) string {
	other := origin.Folder()
	other.Git("clone", "--quiet", origin.Path, ".")
	defer other.Git("push", "--quiet")
	return commitFiles(other, pairs...)
}

// gitState is all that a refused write must leave as it was.
func gitState(d *berthtest.Dir) string {
	return strings.Join([]string{d.Git("rev-parse", "HEAD"), d.Git("--no-optional-locks", "status", "--untracked-files=all"),
		d.Git("ls-files", "--stage"), d.Git("diff"), d.Read(".env")}, "\n")
}

func pathExists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// gitForge serves handler over loopback HTTPS.
func gitForge(t testing.TB, handler http.Handler) string {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// gitBackend serves every repository by its absolute path.
func gitBackend(t testing.TB) http.Handler {
	program, err := exec.LookPath("git")
	berthtest.Must(t, err)
	return &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=/", "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
}

// heldHook makes a hook that, in a worktree with a file named hold, waits for
// that file to go. It returns a function that waits until it has begun.
func heldHook(d *berthtest.Dir, hook string) (reached func()) {
	d.Write(".git/info/exclude", "hold\nreached\n")
	d.Write(".git/hooks/"+hook, "#!/bin/sh\nwhile test -e hold; do touch reached; sleep 0.05; done\n")
	d.Write("hold", "")
	d.T.Cleanup(func() { releaseHook(d) })
	return func() {
		berthtest.Eventually(d.T, "the hook runs", func() bool { return pathExists(d.Path, "reached") })
	}
}

func releaseHook(d *berthtest.Dir) { os.Remove(filepath.Join(d.Path, "hold")) }
