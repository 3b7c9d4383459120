package explorer

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"

	"github.com/berth/berth/command"
)

// largestMessage is the most that one packet of MySQL's holds.
const largestMessage = 1<<24 - 1

// clipped is a connection on which no value of a row is over valueSample bytes.
// A driver keeps a whole row in memory, and a row can have gigabytes.
type clipped struct {
	net.Conn
	in      *bufio.Reader
	next    nextMessage
	pending []byte
}

// nextMessage reads one message of a server's, and returns what is to stand for it.
type nextMessage func(*bufio.Reader) ([]byte, error)

func clip(conn net.Conn, next nextMessage) *clipped {
	return &clipped{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10), next: next}
}

func (c *clipped) Read(p []byte) (n int, err error) {
	if len(c.pending) == 0 {
		if c.pending, err = c.next(c.in); err != nil {
			c.pending = nil
			return 0, err
		}
	}
	n = copy(p, c.pending)
	c.pending = c.pending[n:]
	return n, nil
}

// copier builds a message from a stream. After an error it copies zeros.
type copier struct {
	in  io.Reader
	out []byte
	err error
}

// copy passes n bytes on, and returns them.
func (c *copier) copy(n int) []byte {
	if c.err == nil && len(c.out)+n >= largestMessage {
		c.err = command.Errorf(command.CommandFailed, "the server sent a row or a message of over %d bytes", largestMessage).
			WithHint("ask for less at a time")
	}
	if c.err != nil {
		return make([]byte, min(n, 8))
	}
	c.out = append(c.out, make([]byte, n)...)
	_, c.err = io.ReadFull(c.in, c.out[len(c.out)-n:])
	return c.out[len(c.out)-n:]
}

// sample passes on the beginning of a value of n bytes, and drops the rest.
func (c *copier) sample(n uint64) {
	c.copy(int(min(n, valueSample)))
	if c.err == nil && n > valueSample {
		_, c.err = io.CopyN(io.Discard, c.in, int64(n-valueSample))
	}
}

// nextPostgres reads a type, a length and a body. A row's body is a count, and
// that many values with their lengths.
func nextPostgres(in *bufio.Reader) ([]byte, error) {
	const dataRow, null = 'D', 1<<32 - 1
	c := copier{in: in}
	header := c.copy(5)
	if length := binary.BigEndian.Uint32(header[1:]); header[0] != dataRow || length <= valueSample {
		c.copy(int(max(length, 4) - 4))
		return c.out, c.err
	}
	for range binary.BigEndian.Uint16(c.copy(2)) {
		field := c.copy(4)
		if length := binary.BigEndian.Uint32(field); length != null {
			binary.BigEndian.PutUint32(field, min(length, valueSample))
			c.sample(uint64(length))
		}
	}
	if c.err == nil {
		binary.BigEndian.PutUint32(c.out[1:], uint32(len(c.out)-1))
	}
	return c.out, c.err
}

// nextMySQL reads a length, a sequence number and a body. Only a row is ever so
// long as to go on in further packets. It becomes one packet, which puts the
// numbers of later ones out of step; but a row that was cut is the last one read.
func nextMySQL(in *bufio.Reader) ([]byte, error) {
	const null, twoBytes, threeBytes, eightBytes = 0xfb, 0xfc, 0xfd, 0xfe
	c := copier{in: in}
	length := packetLength(c.copy(4))
	if length < largestMessage {
		c.out = append(c.out, make([]byte, length)...)
		if c.err == nil {
			_, c.err = io.ReadFull(in, c.out[4:])
		}
		return c.out, c.err
	}
	row := bufio.NewReader(&continued{in: in, left: length, more: true})
	for c.in = row; c.err == nil; {
		if _, err := row.Peek(1); err == io.EOF {
			break
		}
		first := c.copy(1)[0]
		switch width := map[byte]int{twoBytes: 2, threeBytes: 3, eightBytes: 8}[first]; {
		case width > 0:
			var wide [8]byte
			start := len(c.out) - 1
			copy(wide[:], c.copy(width))
			size := binary.LittleEndian.Uint64(wide[:])
			// A short packet that began with eightBytes would mean the end of the rows.
			c.out = binary.LittleEndian.AppendUint32(c.out[:start], uint32(min(size, valueSample))<<8|threeBytes)
			c.sample(size)
		case first != null:
			c.sample(uint64(first))
		}
	}
	copy(c.out[:3], binary.LittleEndian.AppendUint32(nil, uint32(len(c.out)-4)))
	return c.out, c.err
}

func packetLength(header []byte) int {
	return int(binary.LittleEndian.Uint32(header) & largestMessage)
}

// continued reads the bodies of MySQL packets as one, up to the first that is not full.
type continued struct {
	in   io.Reader
	left int
	more bool
}

func (c *continued) Read(p []byte) (n int, err error) {
	if c.left == 0 && c.more {
		header := make([]byte, 4)
		_, err = io.ReadFull(c.in, header)
		c.left = packetLength(header)
		c.more = c.left == largestMessage
	}
	if err == nil && c.left == 0 {
		return 0, io.EOF
	}
	if err == nil {
		n, err = c.in.Read(p[:min(len(p), c.left)])
		c.left -= n
	}
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
