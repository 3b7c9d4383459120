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
// and a way to pass a file.
type socket struct {
	*net.UnixConn
	reader *bufio.Reader
	cookie []byte

	mu      sync.Mutex
	greeted bool
	// enclosed goes along with the next request.
	enclosed *os.File
}

func (s *socket) Read(p []byte) (int, error) { return s.reader.Read(p) }

func (s *socket) Write(request []byte) (int, error) {
	s.mu.Lock()
	greeted, enclosed := s.greeted, s.enclosed
	s.greeted, s.enclosed = true, nil
	s.mu.Unlock()
	switch {
	case !greeted:
		_, err := s.UnixConn.Write(greeting(s.cookie))
		return len(request), err
	case enclosed != nil:
		n, _, err := s.WriteMsgUnix(request, syscall.UnixRights(int(enclosed.Fd())), nil)
		return n, err
	}
	return s.UnixConn.Write(request)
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
