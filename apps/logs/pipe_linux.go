package logs

import "golang.org/x/sys/unix"

// widenPipe lets a busy app write on while its last output is being stored.
func widenPipe(fd uintptr, size int) {
	_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, size) // A refusal only costs speed.
}
