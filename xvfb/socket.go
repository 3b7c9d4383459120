package xvfb

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"github.com/jezek/xgb"
)

// socket gives xgb what it lacks: a cookie from anywhere but the environment,
// a way to pass a file, and fewer system calls.
type socket struct {
	*net.UnixConn
	reader *bufio.Reader
	cookie []byte

	mu      sync.Mutex
	greeted bool
	// enclosed goes along with the next request.
	enclosed *os.File
	// Requests with inputOpcode wait in pending for the next other one. So a key
	// goes out with its release, even if this process is killed.
	inputOpcode byte
	pending     []byte
}

func (s *socket) Read(p []byte) (int, error) { return s.reader.Read(p) }

func (s *socket) Write(request []byte) (_ int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.greeted:
		_, err = s.UnixConn.Write(greeting(s.cookie))
		s.greeted = true
	case request[0] == s.inputOpcode || leadsOthers(request[0]):
		s.pending = append(s.pending, request...)
	case s.enclosed != nil:
		if len(s.pending) > 0 {
			_, _ = s.UnixConn.Write(s.pending) // The next write would fail too.
		}
		_, _, err = s.WriteMsgUnix(request, syscall.UnixRights(int(s.enclosed.Fd())), nil)
		s.enclosed, s.pending = nil, s.pending[:0]
	default:
		_, err = s.UnixConn.Write(append(s.pending, request...))
		s.pending = s.pending[:0]
	}
	return len(request), err
}

// leadsOthers picks the questions that wait in pending too, so that the server
// is woken once for a batch. Whoever asks one must then make another request.
func leadsOthers(opcode byte) bool {
	const getWindowAttributes, getGeometry, queryPointer, queryKeymap = 3, 14, 38, 44
	return opcode == getWindowAttributes || opcode == getGeometry || opcode == queryPointer || opcode == queryKeymap
}

func (s *socket) batchInput(opcode byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inputOpcode = opcode
}

func (s *socket) enclose(file *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.enclosed = file
}

// greeting opens an X11 connection, in little-endian order.
func greeting(cookie []byte) []byte {
	var message []byte
	for _, field := range []int{'l', 11, 0, len(cookieProtocol), len(cookie), 0} {
		message = binary.LittleEndian.AppendUint16(message, uint16(field))
	}
	return append(append(message, cookieProtocol+"\x00\x00"...), cookie...)
}

// prepareXGB fills xgb's tables for every code that an extension can have. The
// extensions' own Init functions write to them while other connections read.
var prepareXGB = sync.OnceFunc(func() {
	const firstEvent, firstError, end = 64, 128, 256
	xgb.Logger.SetOutput(io.Discard)
	for code := firstEvent; code < firstError; code++ {
		xgb.NewEventFuncs[code] = xgb.NewExtEventFuncs[damageExtension][0] // No other is asked for.
	}
	for code := firstError; code < end; code++ {
		xgb.NewErrorFuncs[code] = xgb.NewExtErrorFuncs[shmExtension][0]
	}
})
