package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"
)

const (
	healthInterval = 5 * time.Second
	healthPatience = 4 * time.Second
	// secondLook follows a first failure, so that one slow answer is no alarm.
	secondLook = time.Second
)

// unhealthyError reports an app that holds its port and does not serve.
type unhealthyError struct{ error }

// WatchHealth reports each verdict of the app's health checks until ctx ends.
// It returns at once for an app that has none.
func (s *Subject) WatchHealth(ctx context.Context, report func(problem error)) {
	check := func() error {
		ctx, cancel := context.WithTimeout(ctx, healthPatience)
		defer cancel()
		return s.answersHealthChecks(ctx)
	}
	for slices.ContainsFunc(s.App.Ports, hasHealthCheck) && sleep(ctx, healthInterval) {
		problem := check()
		if problem != nil && sleep(ctx, secondLook) {
			problem = check()
		}
		if ctx.Err() == nil {
			report(problem)
		}
	}
}

func (s *Subject) answersHealthChecks(ctx context.Context) error {
	for i, port := range s.App.Ports {
		if !hasHealthCheck(port) {
			continue
		}
		conn, err := s.connect(ctx, s.Ports[i])
		if err != nil {
			return err
		}
		if err := get(ctx, conn, port.Protocol, port.HealthCheck, healthy); err != nil {
			return &unhealthyError{fmt.Errorf("its health check %s %w", port.HealthCheck, err)}
		}
	}
	return nil
}

func healthy(response *http.Response) error {
	if response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("answered %d", response.StatusCode)
	}
	return nil
}

// get makes one request on a connection whose owner is known, and closes it.
func get(ctx context.Context, conn net.Conn, protocol, path string, judge func(*http.Response) error) error {
	defer conn.Close()
	if protocol != "https" {
		protocol = "http"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, protocol+"://"+conn.RemoteAddr().String()+path, nil)
	if err != nil {
		return errors.New("is not a valid path")
	}
	request.Header.Set("User-Agent", "berth")
	transport := http.Transport{
		DialContext:            func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableKeepAlives:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: 256 << 10,
		// The peer is known by its socket, and its certificate is a developer's own.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return errors.New("got no answer")
	}
	defer response.Body.Close()
	return judge(response)
}
