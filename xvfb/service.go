package xvfb

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Program is one of a display's own programs.
type Program struct {
	// Args starts with a name to look up in the PATH of Env.
	Args, Env []string
	// Output takes both of its output streams.
	Output *os.File
}

// Process is a Program that was started.
type Process struct {
	// Exited is closed when it has exited.
	Exited <-chan struct{}
	// Exit then says how, as in "exited with status 1".
	Exit func() string
	// End ends it, with all that it started.
	End func() error
}

// service is a process that says in a line of output when it is ready.
type service struct {
	Process
	name   string
	output *os.File
	ready  chan struct{}
	// drained is closed when the output has ended.
	drained chan struct{}

	// remarks are the last lines of a service that never became ready. They may
	// be read once it is drained.
	remarks []string
}

func startService(start func(Program) (Process, error), part Part, env []string, readyPrefix string, args ...string) (*service, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	s := &service{name: part.Name, output: reader, ready: make(chan struct{}), drained: make(chan struct{})}
	if s.Process, err = start(Program{Args: append([]string{part.Name}, args...), Env: env, Output: writer}); err != nil {
		reader.Close()
		if errors.Is(err, exec.ErrNotFound) {
			return nil, &MissingError{part}
		}
		return nil, err
	}
	go s.read(readyPrefix)
	return s, nil
}

func (s *service) read(readyPrefix string) {
	const keptRemarks = 4
	defer close(s.drained)
	for lines := bufio.NewScanner(s.output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), readyPrefix) {
			s.remarks = nil
			close(s.ready)
			break
		}
		if line := strings.TrimSpace(strings.ReplaceAll(lines.Text(), "(EE)", "")); line != "" {
			s.remarks = append(s.remarks[max(0, len(s.remarks)+1-keptRemarks):], line)
		}
	}
	_, _ = io.Copy(io.Discard, s.output) // A full pipe would stall the service.
}

func (s *service) awaitReady(ctx context.Context) error {
	select {
	case <-s.ready:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%s did not start: %w", s.name, ctx.Err())
	case <-s.Exited:
	}
	_ = s.output.SetReadDeadline(time.Now().Add(time.Second)) // A child of its may keep the pipe open.
	if <-s.drained; len(s.remarks) > 0 {
		return fmt.Errorf("%w: %.500s", s.death(), strings.Join(s.remarks, " "))
	}
	return s.death()
}

func (s *service) death() error { return fmt.Errorf("%s %s", s.name, s.Exit()) }

func (s *service) end() error {
	if s == nil {
		return nil
	}
	err := s.End()
	s.output.Close()
	<-s.drained
	return err
}
