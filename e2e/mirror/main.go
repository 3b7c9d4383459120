// Mirror is the app behind the proxy's tests. It listens on each address that it
// is given, and describes the request that it got. These paths do otherwise:
//
//	/reply?h=NAME:VALUE  sets those headers
//	/events, /sized      send a line, and another after /release; the second has a length
//	/duplex, /socket     echo a body, or WebSocket messages, as they come
//	/sink, /source?n=N   count a body; send N bytes
//	/streams             counts the open /events and /socket requests
//	/crash               exits with status 3
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/coder/websocket"
)

type mirror struct {
	released chan struct{}
	streams  atomic.Int32
}

func main() {
	m, failed := &mirror{released: make(chan struct{})}, make(chan error)
	for _, address := range os.Args[1:] {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			log.Fatal(err)
		}
		go func() { failed <- http.Serve(listener, m) }()
	}
	log.Fatal(<-failed)
}

// ServeHTTP uses no mux, which would clean the path.
func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/reply":
		for _, field := range r.URL.Query()["h"] {
			name, value, _ := strings.Cut(field, ":")
			w.Header().Add(name, value)
		}
	case "/sized":
		w.Header().Set("Content-Length", strconv.Itoa(len("first\nsecond\n")))
		m.twoLines(w, r)
	case "/events":
		m.streams.Add(1)
		w.Header().Set("Content-Type", "text/event-stream")
		m.twoLines(w, r)
		<-r.Context().Done()
		m.streams.Add(-1)
	case "/release":
		m.released <- struct{}{}
	case "/duplex":
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(flushing{w}, r.Body)
	case "/socket":
		m.streams.Add(1)
		echoMessages(w, r)
		m.streams.Add(-1)
	case "/sink":
		n, _ := io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, n)
	case "/source":
		piece := make([]byte, 1<<20)
		for left, _ := strconv.Atoi(r.FormValue("n")); left > 0; left -= len(piece) {
			_, _ = w.Write(piece[:min(left, len(piece))])
		}
	case "/streams":
		fmt.Fprint(w, m.streams.Load())
	case "/crash":
		os.Exit(3)
	default:
		describe(w, r)
	}
}

func describe(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_ = json.NewEncoder(w).Encode(struct {
		App, Listener, Method, URI, Host, Body string
		Header                                 http.Header
	}{
		os.Getenv("AGENT_UP_APPLICATION"), fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)),
		r.Method, r.RequestURI, r.Host, string(body), r.Header,
	})
}

func (m *mirror) twoLines(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(flushing{w}, "first")
	select {
	case <-m.released:
		fmt.Fprintln(flushing{w}, "second")
	case <-r.Context().Done():
	}
}

func echoMessages(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil) // It checks Origin against Host.
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	stream := websocket.NetConn(r.Context(), socket, websocket.MessageText)
	fmt.Fprintln(stream, "hello")
	_, _ = io.Copy(stream, stream)
}

type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}
