package textfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/apps/textfile"
	"github.com/berth/berth/internal/berthtest"
)

func TestDecode(t *testing.T) {
	for _, saved := range []string{"é\nb\n", "é\r\nb\r\n", "é\rb\r", "\ufeffé\nb\r\n", "\xff\xfe\xe9\x00\n\x00b\x00\n\x00", "\xfe\xff\x00\xe9\x00\n\x00b\x00\n"} {
		if got, err := textfile.Decode(strings.NewReader(saved)); err != nil || got != "é\nb\n" {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestOtherEncodingsAreRefusedByLine(t *testing.T) {
	for _, saved := range []string{"a\r\nsecr\xe9t", "\ufeffa\nsecr\xe9t", "a\n\x00s\x00"} {
		if _, err := textfile.Decode(strings.NewReader(saved)); err == nil || err.Error() != "line 2 is not UTF-8 text; save the file as UTF-8" {
			t.Errorf("%q gives %v", saved, err)
		}
	}
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	berthtest.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	berthtest.Must(t, os.WriteFile(filepath.Join(dir, "full"), []byte(strings.Repeat("a", textfile.MaxBytes)), 0o600))
	berthtest.Must(t, os.WriteFile(filepath.Join(dir, "over"), []byte(strings.Repeat("a", textfile.MaxBytes+1)), 0o600))

	if text, err := textfile.Read(filepath.Join(dir, "full")); err != nil || len(text) != textfile.MaxBytes {
		t.Errorf("a file at the limit gives %d bytes, %v", len(text), err)
	}
	if _, err := textfile.Read(filepath.Join(dir, "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	for name, want := range map[string]string{"pipe": "not a regular file", ".": "not a regular file", "over": "over the limit of 1 MiB"} {
		if _, err := textfile.Read(filepath.Join(dir, name)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %q", name, err, want)
		}
	}
}
