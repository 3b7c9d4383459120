package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

// showWords stands before a completed line, and so prints what berth would have got.
const showWords = `#!/bin/sh
shift
IFS='|'
printf '%s\n' "$*" >>"$HOME/completed"
`

// completeIn presses Tab at the end of each line, or at its own tab, in a shell on a
// terminal. It returns the words of each, joined by "|", and all that the terminal showed.
func completeIn(d *berthtest.Dir, shell, setup string, lines ...string) (completed []string, screen string) {
	d.T.Helper()
	berthtest.Need(d.T, "script", shell)
	d.Write("show-words", showWords)
	keys := []string{setup}
	for _, line := range lines {
		if !strings.Contains(line, "\t") {
			line += "\t"
		}
		const startOfLine = "\x01"
		keys = append(keys, line+startOfLine+"./show-words ")
	}
	start := map[string]string{"bash": "bash --norc", "zsh": "zsh --no-rcs --emacs", "fish": "fish --private"}[shell]
	cmd := d.Program("script", "--quiet", "--command", "stty cols 200 rows 50; exec "+start, os.DevNull)
	// fish would start to index the man pages, were there no folder for the outcome.
	d.Write(".local/share/fish/generated_completions/none", "")
	cmd.Env = append(cmd.Env, "HOME="+d.Path, "XDG_CONFIG_HOME="+d.Path, "XDG_DATA_HOME="+d.Path+"/.local/share", "TERM=xterm", "LC_ALL=C.UTF-8", "SHELL=/bin/sh")
	cmd.Stdin = strings.NewReader(strings.Join(keys, "\r") + "\rexit 0\r")
	screen = d.Output(cmd)
	defer os.Remove(filepath.Join(d.Path, "completed"))
	return strings.Split(strings.TrimSuffix(d.Read("completed"), "\n"), "\n"), screen
}

func manifestOf(name string, apps ...string) string {
	entries := make([]string, len(apps))
	for i, app := range apps {
		quoted, _ := json.Marshal(app)
		entries[i] = `{"name": ` + string(quoted) + `, "command": "touch started"}`
	}
	return `{"name": "` + name + `", "applications": [` + strings.Join(entries, ",") + `]}`
}

func TestCompletionInRealShells(t *testing.T) {
	t.Parallel()
	const odd = `odd $(touch ran) ` + "`touch ran`" + ` it's "*" !x \ ;é`
	cases := [][2]string{
		{"berth stat", "status"},
		{"berth --json apps rest", "--json|apps|restart"},
		{"berth help apps rest", "help|apps|restart"},
		{"berth apps superv", "apps|superv"},
		{"berth up --no-i", "up|--no-install"},
		{"berth up we", "up|web"}, // A folder has that name too.
		{"berth up my", "up|my app"},
		{`berth up my\ a`, "up|my app"},
		{"berth up od", "up|" + odd},
		{"berth up 'od", "up|" + odd},
		{`berth up "od`, "up|" + odd},
		{"berth up build:c", "up|build:css"},
		{"berth up web worker w", "up|web|worker|w"},
		{"berth logs -n 5 --nonsense wo", "logs|-n|5|--nonsense|worker"},
		{"berth logs web wo", "logs|web|wo"},
		{"berth up -- wo", "up|--|worker"},
		{"berth up wo --json\x02\x02\x02\x02\x02\x02\x02\t", "up|worker|--json"},
		{"berth -C 'the blog' up e", "-C|the blog|up|editor"},
		{`berth up -C ~/the\ blog e`, "up|-C|~/the blog|editor"},
		{"berth -C nowhere up e", "-C|nowhere|up|e"},
		{"berth up -w bl", "up|-w|blog"},
		{"berth up --workspace=bl", "up|--workspace=blog"},
		{"berth up -w blog e", "up|-w|blog|editor"},
		{"berth up -w ./the", "up|-w|./the blog/"},
		{"berth -C th", "-C|the blog/"},
		{"berth -C agent-u", "-C|agent-u"},
		{"berth profile import agent-u", "profile|import|agent-up.json"},
		{"berth serve --tls-key=agent-u", "serve|--tls-key=agent-up.json"},
		{"berth apps exec -- cat agent-u", "apps|exec|--|cat|agent-up.json"},
		{"berth status agent-u", "status|agent-u"},
		{"berth --profile wo", "--profile|work"},
		{"berth mcp-stdio --tools git,br", "mcp-stdio|--tools|git,browser"},
		{"berth mcp-config cl", "mcp-config|claude"},
		{"berth git merge fix", "git|merge|fix-login"},
	}
	for shell, setup := range map[string]string{
		"bash": "source <(berth completion bash)",
		"zsh":  "autoload compinit; compinit -u -D; unsetopt auto_remove_slash; source <(berth completion zsh)",
		"fish": "berth completion fish | source",
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			d := berthtest.New(t).Repository(manifestOf("shop", "web", "worker", "my app", "build:css", odd))
			d.Git("branch", "fix-login")
			d.Write("web/index.html", "")
			d.Write("the blog/agent-up.json", manifestOf("blog", "editor"))
			d.OK("-C", "the blog", "status")
			d.OK("profile", "create", "work")
			// This line is cleared, and not run.
			lines := []string{"berth up $(touch ran) \t\x05\x15berth"}
			for _, c := range cases {
				lines = append(lines, c[0])
			}
			completed, screen := completeIn(d, shell, setup, lines...)
			if len(completed) != len(lines) {
				t.Fatalf("got %q from:\n%s", completed, screen)
			}
			for i, c := range cases {
				wantEqual(t, c[0], completed[i+1], strings.Replace(c[1], "~", d.Path, 1))
			}
			for _, trace := range []string{"ran", "started"} {
				if _, err := os.Stat(filepath.Join(d.Path, trace)); err == nil {
					t.Errorf("completion made the file %s", trace)
				}
			}
			if strings.Contains(screen, "berth: ") || strings.Contains(screen, "_berth") {
				t.Errorf("completion showed an error:\n%s", screen)
			}
		})
	}
}
