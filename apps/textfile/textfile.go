// Package textfile reads the small text files that people write for berth.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 1 << 20

// LineError is a fault in one line. It never quotes the line, which may hold a secret.
type LineError struct {
	Line   int
	Reason string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d %s", e.Line, e.Reason) }

// Read returns a file's text, with no BOM and with LF line ends. Its errors do
// not repeat the path.
func Read(path string) (string, error) {
	text, err := read(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathErr.Err
	}
	return text, err
}

func read(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file") // Opening a pipe would block.
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // The flag spares four system calls.
	if err != nil {
		return "", err
	}
	defer file.Close()
	return Decode(file)
}

// Decode is Read for a file that is already open.
func Decode(file io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxBytes {
		return "", fmt.Errorf("it is over the limit of %d MiB", MaxBytes>>20)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return "", err
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", &LineError{i + 1, "is not UTF-8 text; save the file as UTF-8"}
		}
	}
	return text, nil
}
