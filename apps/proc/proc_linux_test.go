package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openReaper returns a reaper whose closing ends all that the test started.
func openReaper(t *testing.T) *Reaper {
	r, err := NewReaper(OwnerOf(t.TempDir()))
	must(t, err)
	t.Cleanup(func() { must(t, r.Close(0)) })
	return r
}

// start runs a script, and waits for it to print as many pids as are asked for.
func start(t *testing.T, r *Reaper, script string, count int) (*Family, []id) {
	output, input, err := os.Pipe()
	must(t, err)
	defer output.Close()
	family, err := r.Start(Program{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: os.Environ(), Stdin: os.Stdin, Stdout: input, Stderr: input})
	must(t, errors.Join(err, input.Close()))
	ids := make([]id, count)
	for i := range ids {
		var pid int
		_, err := fmt.Fscanln(output, &pid)
		must(t, err)
		p, _ := inspect(pid)
		ids[i] = p.id
	}
	return family, ids
}

const sleeper = `echo $$; exec sleep 600`

func TestEndTakesTheWholeFamilyAndNoOther(t *testing.T) {
	r := openReaper(t)
	_, neighbour := start(t, r, sleeper, 1)
	family, members := start(t, r, `
		(env -i setsid sh -c '`+sleeper+`' &)
		sh -c 'trap "" TERM; `+sleeper+`' &
		sh -c 'trap "sleep 600 & exit" TERM; echo $$; while :; do sleep 600 & wait; done' &
		`+sleeper, 4)
	for _, member := range members {
		if !slices.Contains(family.PIDs(), member.PID) {
			t.Errorf("%v is not among %v", member, family.PIDs())
		}
	}
	must(t, family.End(50*time.Millisecond))
	if slices.ContainsFunc(members, id.alive) || len(family.PIDs()) > 0 || !neighbour[0].alive() {
		t.Errorf("%v are left, and the neighbour lives: %v", family.PIDs(), neighbour[0].alive())
	}
}

func TestAStoppedProcessGetsToShutDown(t *testing.T) {
	family, ids := start(t, openReaper(t), `trap "exit 7" TERM; echo $$; while :; do sleep 0.01; done 2>&-`, 1)
	ids[0].signal(syscall.SIGSTOP)
	must(t, family.End(time.Minute))
	if exit := family.Exit(); exit != (Exit{Code: 7}) {
		t.Errorf("it %v", exit)
	}
}

func TestAReusedPIDIsNeverSignalled(t *testing.T) {
	r := openReaper(t)
	gone, _ := start(t, r, "exit", 0)
	gone.Exit()
	heir, ids := start(t, r, `trap "exit 7" USR1; echo $$; sleep 600 & wait`, 1)

	gone.leader = heir.PID()
	must(t, gone.End(0))
	Identity{id{heir.PID(), ids[0].Started - 1}, bootID()}.Kill()
	Identity{ids[0], "an earlier boot"}.Kill()
	must(t, (&Reaper{owner: OwnerOf("another supervisor")}).EndLeftovers(0))

	ids[0].signal(syscall.SIGUSR1)
	if exit := heir.Exit(); exit != (Exit{Code: 7}) {
		t.Errorf("it %v", exit)
	}
}

func TestAProcessOlderThanItsParentIsAStranger(t *testing.T) {
	rows := []process{{id: id{4, 30}, parent: 3}, {id: id{2, 5}, parent: 1}, {id: id{3, 20}, parent: 1}, {id: id{1, 10}, mark: 1}}
	family := selection{&table{readAt: time.Now(), rows: rows}, func(p process) bool { return p.mark == 1 }}
	if got := pidsOf(family.asOf(time.Time{})); !slices.Equal(got, []int{1, 3, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestLeftoversAreFoundByTheirOwnerUnderAnyName(t *testing.T) {
	r := openReaper(t)
	shell := filepath.Join(t.TempDir(), "a) Z 1 (b")
	must(t, os.Symlink("/bin/sh", shell))
	family, _ := start(t, r, fmt.Sprintf(`exec %q -c 'echo $$; sleep 600; :'`, shell), 1)
	if p, alive := inspect(family.PID()); !alive || p.parent != os.Getpid() {
		t.Fatalf("got %+v, %v", p, alive)
	}
	must(t, (&Reaper{owner: r.owner}).EndLeftovers(time.Minute))
	if left := family.PIDs(); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestRunGivesOutputAndStatus(t *testing.T) {
	var output strings.Builder
	cmd := exec.Command("sh", "-c", "echo said; kill -KILL $$")
	cmd.Stdout = &output
	if err := openReaper(t).Run(cmd); fmt.Sprint(err) != "was killed by SIGKILL" || output.String() != "said\n" {
		t.Errorf("got %q, %v", output.String(), err)
	}
}
