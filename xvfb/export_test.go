package xvfb

import (
	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"
)

// X lets a test be an app, with windows of its own.
func (c *Conn) X() (*xgb.Conn, xproto.Window) { return c.x, c.root }
