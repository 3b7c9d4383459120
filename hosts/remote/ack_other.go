//go:build !linux

package remote

import "net"

func acknowledgingPromptly(conn net.Conn) (net.Conn, error) { return conn, nil }
