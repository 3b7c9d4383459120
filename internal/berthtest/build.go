// Package berthtest runs the built berth binary as a user would, each test on a
// state folder of its own.
package berthtest

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	module = "github.com/berth/berth"
	// binVariable holds the folder of the binaries, also for a test that runs itself again.
	binVariable = "BERTH_TEST_BIN"
	// Patience bounds every wait. It is long because CI machines are slow.
	Patience = 60 * time.Second
)

// Main is a package's TestMain. It builds berth and testapp, and puts them first
// in PATH. With BERTH_TEST_RACE=1 berth has the race detector.
func Main(m *testing.M) {
	if os.Getenv(binVariable) == "" {
		dir, err := os.MkdirTemp("", "berth-bin")
		if err != nil {
			log.Panic(err)
		}
		defer os.RemoveAll(dir)
		if err := build(dir); err != nil {
			log.Panic(err)
		}
	}
	SeedProperties()
	m.Run()
}

func build(dir string) error {
	berth := exec.Command("go", "build", fmt.Sprintf("-race=%t", os.Getenv("BERTH_TEST_RACE") == "1"), "-buildvcs=false", "-o", dir, module)
	// testapp is static, so that it also runs in a container.
	testapp := exec.Command("go", "build", "-tags=netgo", "-buildvcs=false", "-o", dir, module+"/internal/berthtest/testapp")
	for _, build := range []*exec.Cmd{berth, testapp} {
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
	}
	if err := os.Setenv(binVariable, dir); err != nil {
		return err
	}
	return os.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// SeedProperties makes rapid's tests the same in every run, unless -rapid.seed
// is given. It must come before m.Run.
func SeedProperties() { _ = flag.Set("rapid.seed", "1") } // It fails in a package with no such tests.

// Binary is the path of the built berth.
func Binary() string { return filepath.Join(os.Getenv(binVariable), "berth") }

// Need skips a test whose programs are not installed. With BERTH_TEST_ALL=1 it
// fails it instead.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Lacks(t, program)
		}
	}
}

// Lacks is Need for anything else that a test cannot do without.
func Lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("BERTH_TEST_ALL") == "1" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s; scripts/test provides it", what)
}

// Eventually waits for a condition, and fails the test if it does not come.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
