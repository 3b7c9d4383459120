//go:build !linux

package xvfb

import (
	"errors"
	"os"
)

func anonymousFile() (*os.File, error) { return nil, errors.ErrUnsupported }
