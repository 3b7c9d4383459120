package cli

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// readerCheck is how often a follower looks whether its output is still read.
const readerCheck = 200 * time.Millisecond

// whileRead ends a context when out is a pipe that has lost its reader. A write
// would tell too, but "logs -f | grep -m1 ready" may never come to one.
func whileRead(ctx context.Context, out io.Writer) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	if file, ok := out.(*os.File); ok {
		watching.Go(func() {
			defer cancel()
			for !unread(file) {
				select {
				case <-ctx.Done():
					return
				case <-time.After(readerCheck):
				}
			}
		})
	}
	return ctx, func() {
		cancel()
		watching.Wait()
	}
}

func unread(file *os.File) bool {
	polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	_, err := unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
