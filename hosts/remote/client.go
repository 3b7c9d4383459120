// Package remote is the SSH client, and the steps that it takes on a host.
//
// It never prompts: what it lacks comes back as an error, for the caller to put
// right before dialling again. It forwards no agent and shares no connection.
package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/berth/berth/command"
)

// hopPatience bounds connecting and logging in to one server, the reading of a
// credential included.
const hopPatience = 35 * time.Second

// Target is a host, and how to log in to it. Only Address is required.
type Target struct {
	Address Address
	// Identity, KnownHosts and Config are files that replace the user's usual ones.
	Identity, KnownHosts, Config string
	Password, Passphrase         Credential
}

// Client is a connection to a host.
type Client struct {
	ssh *ssh.Client
	// hops are the connections to each server on the way, the nearest first.
	hops []io.Closer
}

// Dial connects through any jump hosts. The client outlives ctx, so that it can
// clean up after a step that ran out of time.
func Dial(ctx context.Context, target Target) (*Client, error) {
	route, err := target.route()
	if err != nil {
		return nil, err
	}
	c := &Client{}
	for i, hop := range route {
		l := &login{hop: hop, password: target.Password, passphrase: target.Passphrase, final: i == len(route)-1}
		if err := c.extend(ctx, l); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// Close closes the nearest connection first, which cannot block, and fails the rest.
func (c *Client) Close() { closeAll(c.hops) }

func closeAll(hops []io.Closer) {
	for _, hop := range hops {
		hop.Close()
	}
}

// extend connects to one more server, through those before it.
func (c *Client) extend(ctx context.Context, l *login) error {
	ctx, cancel := context.WithTimeout(ctx, hopPatience)
	defer cancel()
	var config ssh.ClientConfig
	if err := l.hop.checkHostKey(&config); err != nil {
		return err
	}
	l.configure(ctx, &config)

	conn, err := c.reach(ctx, l.hop)
	if err != nil {
		return unreachable(ctx, l.hop, err)
	}
	c.hops = append(c.hops, conn)
	hops := slices.Clone(c.hops)
	keep := context.AfterFunc(ctx, func() { closeAll(hops) })
	server, channels, requests, err := ssh.NewClientConn(conn, l.hop.keyName, &config)
	if keep() && err == nil {
		c.ssh = ssh.NewClient(server, channels, requests)
		return nil
	}

	if unknown, ok := errors.AsType[*UnknownKey](err); ok {
		return unknown
	}
	if refused, ok := errors.AsType[*command.Error](err); ok {
		return refused
	}
	if ctx.Err() == nil {
		if refused := l.explain(err); refused != nil {
			return refused
		}
		if p, ok := conn.(*proxy); ok && len(p.stderr.lines()) > 0 {
			err = errors.New("its ProxyCommand said: " + strings.Join(p.stderr.lines(), "; "))
		}
	}
	return unreachable(ctx, l.hop, err)
}

func (c *Client) reach(ctx context.Context, h hop) (net.Conn, error) {
	switch {
	case c.ssh != nil:
		return c.ssh.DialContext(ctx, "tcp", h.HostPort())
	case h.proxyCommand != "":
		return startProxy(h.proxyCommand)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", h.HostPort())
	if err != nil {
		return nil, err
	}
	return acknowledgingPromptly(conn)
}

func unreachable(ctx context.Context, h hop, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded):
		return command.Errorf(command.Timeout, "%s did not answer in time", h.HostPort())
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err // The rest repeats the address.
	}
	return command.Errorf(command.Unavailable, "cannot connect to %s: %v", h.HostPort(), err)
}
