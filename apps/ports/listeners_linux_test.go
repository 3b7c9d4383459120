package ports

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAProgramThatHidesItsSocketsIsPresumedToHoldThoseOfNobodyElse(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listen := func() (*net.TCPListener, int) {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: Loopback4.AsSlice()})
		must(err)
		t.Cleanup(func() { listener.Close() })
		return listener, listener.Addr().(*net.TCPAddr).Port
	}
	_, strangers := listen()
	listener, own := listen()
	socket, err := listener.File()
	must(err)

	// A program that its user cannot read is sealed, as one with file capabilities is.
	program, err := os.ReadFile("/bin/cat")
	must(err)
	sealed := exec.Command(filepath.Join(t.TempDir(), "cat"))
	must(os.WriteFile(sealed.Path, program, 0o111))
	sealed.ExtraFiles = []*os.File{socket}
	stdin, err := sealed.StdinPipe()
	must(err)
	stdout, err := sealed.StdoutPipe()
	must(err)
	must(sealed.Start())
	defer func() { _, _ = stdin.Close(), sealed.Wait() }()
	socket.Close()
	listener.Close()
	_, _ = stdin.Write([]byte("\n")) // The read fails too.
	_, err = stdout.Read(make([]byte, 1))
	must(err)

	if os.Getuid() == 0 { // Nothing hides from root, so this thread looks as another user.
		runtime.LockOSThread()
		must(unix.Setfsuid(65534))
		defer func() { _ = unix.Setfsuid(0) }()
	}
	listeners, err := Listening([]int{sealed.Process.Pid}, nil)
	must(err)
	if !listeners.Host(own).IsValid() || listeners.Host(strangers).IsValid() {
		t.Errorf("it holds %d and not %d, but is said to hold %v", own, strangers, listeners.Own())
	}
}
