package xvfb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	// Runtime folders lie beside X's own sockets, where a path is short enough for
	// the sockets that apps make in them. The name holds the owner and the number.
	folderPattern = "/tmp/berth-%s-%s"
	socketPrefix  = "/tmp/.X11-unix/X"

	// Left to choose, Xvfb takes the lowest number that is free in its network
	// namespace, and replaces the socket of any display that has it in another.
	firstNumber, numbers = 1000, 50_000

	cookieProtocol = "MIT-MAGIC-COOKIE-1"
	cookieBytes    = 16
)

func (a Address) socket() string        { return socketPrefix + strconv.Itoa(a.Number) }
func (a Address) authorityFile() string { return filepath.Join(a.Dir, "Xauthority") }
func (a Address) turnFile() string      { return filepath.Join(a.Dir, "input.lock") }

// makeFolder picks the display's number, which the folder's name reserves.
func (a *Address) makeFolder(owner string) error {
	for a.Dir == "" {
		a.Number = firstNumber + rand.IntN(numbers)
		number := strconv.Itoa(a.Number)
		dir := fmt.Sprintf(folderPattern, owner, number)
		if err := os.Mkdir(dir, 0o700); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		claims, _ := filepath.Glob(fmt.Sprintf(folderPattern, "*", number))
		if _, err := os.Lstat(a.socket()); err == nil || len(claims) > 1 {
			os.Remove(dir)
		} else {
			a.Dir = dir
		}
	}
	return errors.Join(os.WriteFile(a.authorityFile(), a.authority(), 0o600), os.WriteFile(a.turnFile(), nil, 0o600))
}

// authority is an Xauthority file with one entry, which suits any host name.
func (a Address) authority() []byte {
	const anyFamily = 0xffff
	entry := binary.BigEndian.AppendUint16(nil, anyFamily)
	for _, field := range []string{"", strconv.Itoa(a.Number), cookieProtocol, string(a.Cookie)} {
		entry = append(binary.BigEndian.AppendUint16(entry, uint16(len(field))), field...)
	}
	return entry
}

// Sweep removes the files of an owner's displays that were never closed. Their
// programs must have ended.
func Sweep(owner string) error {
	dirs, err := filepath.Glob(fmt.Sprintf(folderPattern, owner, "*"))
	for _, dir := range dirs {
		if info, gone := os.Lstat(dir); gone == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			err = errors.Join(err, removeFolder(dir))
		}
	}
	return err
}

// removeFolder also removes the socket that a killed Xvfb leaves.
func removeFolder(dir string) error {
	socket := socketPrefix + dir[strings.LastIndex(dir, "-")+1:]
	if conn, err := net.Dial("unix", socket); err == nil {
		conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		os.Remove(socket)
	}
	return os.RemoveAll(dir)
}
