//go:build !linux

package logs

// widenPipe does nothing, since only Linux lets a pipe be resized.
func widenPipe(uintptr, int) {}

func reserve(uintptr, int64) {}
