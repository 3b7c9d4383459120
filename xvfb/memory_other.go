//go:build !linux

package xvfb

import (
	"errors"
	"os"
)

func anonymousFile(int) (*os.File, error) { return nil, errors.ErrUnsupported }
