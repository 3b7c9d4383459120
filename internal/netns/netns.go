// Package netns runs a test in namespaces of its own. There it has loopback and
// no other network, sees only its own processes, and leaves none behind.
package netns

import (
	"flag"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/berthtest"
)

// insideVariable names the test that a process was started to run.
const insideVariable = "BERTH_TEST_NETNS"

// firstProcess stays a shell, since the first process must collect orphans. Its
// empty /run hides the sockets of the machine's own services.
const firstProcess = `ip link set lo up && mount -t tmpfs tmpfs /run && "$@"; exit $?`

// Enter must come first in a top-level test, which returns at once unless it is
// inside. Outside, Enter has run the test again in the namespaces, and taken on
// its result.
func Enter(t *testing.T) (inside bool) {
	t.Helper()
	if Inside(t) {
		return true
	}
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		berthtest.Lacks(t, "root on Linux")
	}
	berthtest.Need(t, "unshare", "ip")
	self, err := os.Executable()
	berthtest.Must(t, err)

	cmd := exec.CommandContext(t.Context(), "unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child",
		"sh", "-c", firstProcess, "sh", self, "-test.v",
		"-test.run="+narrow(flagValue("test.run"), t.Name()), "-test.skip="+flagValue("test.skip"))
	if deadline, ok := t.Deadline(); ok {
		// It times out first, and so gets to say where it was stuck.
		cmd.Args = append(cmd.Args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	cmd.Env = append(os.Environ(), insideVariable+"="+t.Name())
	output, err := cmd.CombinedOutput()
	t.Logf("in its namespaces:\n%s", output)
	switch {
	case err != nil:
		t.Fatal(err)
	case strings.Contains(string(output), "--- SKIP: "+t.Name()+" ("):
		t.SkipNow()
	case !strings.Contains(string(output), "--- PASS: "+t.Name()+" ("):
		t.Fatal("the test did not run")
	}
	return false
}

// Inside reports whether the test, or its parent, has entered.
func Inside(t *testing.T) bool {
	top, _, _ := strings.Cut(t.Name(), "/")
	return os.Getenv(insideVariable) == top
}

func flagValue(name string) string { return flag.Lookup(name).Value.String() }
