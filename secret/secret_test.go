package secret_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/secret"
)

const value = " plum tree 41 "

func TestWhatIsReadIsConcealed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("WORD", value)
	berthtest.Must(t, os.WriteFile(filepath.Join(dir, "word"), []byte(value+"\r\nnotes\n"), 0o600))
	store := db.New(filepath.Join(dir, "berth.db"))
	defer store.Close()
	type input struct {
		Ref  secret.Ref `json:"ref"`
		Fail bool       `json:"fail"`
	}
	registry := command.NewRegistry(store, nil)
	registry.Add(command.New(command.Spec{Name: "leak", Risk: command.Read}, func(ctx context.Context, call *command.Call, in input) (string, error) {
		read, err := in.Ref.Read(ctx, call)
		if call.Progress("<" + read + ">"); err != nil || read != value {
			t.Errorf("%s is %q, %v", in.Ref, read, err)
		}
		if in.Fail {
			return "", command.Errorf(command.Conflict, "<%s>", read).WithHint("<%s>", read).WithDetails("<" + read + ">")
		}
		return "<" + read + ">", nil
	}, nil))

	for _, ref := range []secret.Ref{"env:WORD", secret.Ref("file:" + dir + "/word"), `command:echo "$WORD"; yes | head -c 99999`} {
		for fail, masks := range map[bool]int{false: 2, true: 4} {
			var said string
			args, _ := command.Encode(input{ref, fail})
			data, failure := registry.Invoke(t.Context(), command.Caller{Operator: true, OnProgress: func(m string) { said += m }}, "leak", args)
			reported, _ := command.Encode(failure)
			if said += string(data) + string(reported); strings.Count(said, "[redacted]") != masks || strings.Contains(said, "plum") {
				t.Errorf("%s: %s", ref, said)
			}
		}
	}
}

func TestASourceThatFailsSaysWhy(t *testing.T) {
	dir := t.TempDir()
	berthtest.Must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	berthtest.Must(t, os.WriteFile(dir+"/long", []byte(strings.Repeat("x", 1<<20)), 0o600))
	for ref, want := range map[string]string{
		"env:BERTH_UNSET":       "BERTH_UNSET is not set",
		"file:" + dir + "/none": "no such file",
		"file:" + dir + "/pipe": "not a regular file",
		"file:" + dir + "/long": "is not a credential",
		"command:true":          "printed no credential",
		"command:echo plum; echo sign in, plum >&2; exit 3": "(exit status 3): sign in, [redacted]",
		"command:echo plumtree":                             "holds the credential itself",
	} {
		if err := secret.Ref(ref).Check(t.Context(), &command.Call{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", ref, want, err)
		}
	}
}

func TestParseRefusesWithoutQuoting(t *testing.T) {
	for _, text := range []string{"", "tulip", "keyring:tulip", "env:", "env:A=tulip", "file:tulip", "command: ", "command:a\ntulip"} {
		if _, err := secret.Parse(text); err == nil || strings.Contains(err.Error(), "tulip") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestACommandEndsWithItsCall(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error, 1)
	go func() {
		_, err := secret.Ref("command:sleep 300 & echo $! >"+pidFile+"; wait").Read(ctx, &command.Call{})
		failed <- err
	}()
	var pid int
	berthtest.Eventually(t, "the child runs", func() bool {
		text, _ := os.ReadFile(pidFile)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	if cancel(); <-failed == nil {
		t.Error("the read succeeded")
	}
	berthtest.Eventually(t, "the child is gone", func() bool { return berthtest.CommandLine(pid) == "" })
}

func TestEachEntryTakesOneLine(t *testing.T) {
	call := &command.Call{Caller: command.Caller{Stdin: strings.NewReader("first one\nsecond one")}}
	for _, want := range []string{"first one", "second one", ""} {
		if got, err := secret.Enter(t.Context(), call, "the word"); got != want || (err != nil) != (want == "") {
			t.Errorf("want %q, got %q, %v", want, got, err)
		}
	}
}
