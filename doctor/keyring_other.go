//go:build !linux

package doctor

import "context"

func (exam) keyring(context.Context) Check { return OK.because("it is part of the system") }
