package dockertest

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

// PostgresData is the volume that a Postgres image declares.
const PostgresData = "/var/lib/postgresql/data"

const postgresUID = 999

// postgresEntrypoint takes the variables that the official image does.
const postgresEntrypoint = `#!/bin/sh -e
if [ ! -f "$PGDATA/PG_VERSION" ]; then
	echo "$POSTGRES_PASSWORD" >/tmp/password
	initdb --username="${POSTGRES_USER:-postgres}" --pwfile=/tmp/password --no-sync --no-locale --auth=scram-sha-256
	echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
fi
exec postgres -c listen_addresses='*' -c unix_socket_directories= -c fsync=off
`

// Busybox makes an image that has busybox's programs. Each change is a line of
// a Dockerfile, such as "VOLUME /data".
func (e *Engine) Busybox(t *testing.T, name string, changes ...string) {
	t.Helper()
	e.load(t, name, busybox(t), changes...)
}

// Postgres makes an image of Debian's PostgreSQL server, which reads
// POSTGRES_USER and POSTGRES_PASSWORD.
func (e *Engine) Postgres(t *testing.T, name string) {
	t.Helper()
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // The pattern is valid.
	if len(servers) == 0 {
		berthtest.Lacks(t, "Debian's postgresql")
	}
	bin := filepath.Dir(servers[0])
	home := filepath.Dir(bin)

	root := busybox(t)
	for _, program := range []string{"bin/postgres", "bin/initdb", "lib/plpgsql.so", "lib/dict_snowball.so"} {
		root.copyProgram(filepath.Join(home, program))
	}
	berthtest.Must(t, filepath.WalkDir(filepath.Join("/usr/share/postgresql", filepath.Base(home)), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			root.copy(path)
		}
		return err
	}))
	root.copy("/usr/share/postgresql/" + filepath.Base(home) + "/postgresql.conf.sample")
	root.file("/etc/passwd", []byte("postgres:x:999:999::/:/bin/sh\n"))
	root.file("/entrypoint", []byte(postgresEntrypoint))
	root.add(tar.Header{Typeflag: tar.TypeDir, Name: PostgresData, Mode: 0o700, Uid: postgresUID}, nil)
	e.load(t, name, root, "ENV PATH=/bin:"+bin, "ENV PGDATA="+PostgresData, "VOLUME "+PostgresData,
		"USER postgres", `ENTRYPOINT ["/entrypoint"]`)
}

func (e *Engine) load(t *testing.T, name string, root *rootFS, changes ...string) {
	t.Helper()
	args := []string{"import"}
	for _, change := range changes {
		args = append(args, "--change", change)
	}
	berthtest.Must(t, root.archive.Close())
	e.feed(t, &root.tarball, append(args, "-", name)...)
}

// rootFS is an image's files.
type rootFS struct {
	t       *testing.T
	tarball bytes.Buffer
	archive *tar.Writer
	copied  []string
}

func busybox(t *testing.T) *rootFS {
	t.Helper()
	berthtest.Need(t, "busybox")
	program, err := exec.LookPath("busybox")
	berthtest.Must(t, err)
	applets, err := exec.Command(program, "--list").Output()
	berthtest.Must(t, err)

	root := &rootFS{t: t}
	root.archive = tar.NewWriter(&root.tarball)
	root.copyProgram(program)
	for applet := range strings.FieldsSeq(string(applets)) {
		if applet != "busybox" {
			root.add(tar.Header{Typeflag: tar.TypeSymlink, Name: "/bin/" + applet, Linkname: program}, nil)
		}
	}
	root.add(tar.Header{Typeflag: tar.TypeDir, Name: "/tmp", Mode: 0o1777}, nil)
	return root
}

// copyProgram also copies the libraries that it loads.
func (r *rootFS) copyProgram(path string) {
	r.copy(path)
	libraries, _ := exec.Command("ldd", path).Output() // It fails for a static program.
	for word := range strings.FieldsSeq(string(libraries)) {
		if filepath.IsAbs(word) {
			r.copy(word)
		}
	}
}

func (r *rootFS) copy(path string) {
	if !slices.Contains(r.copied, path) {
		content, err := os.ReadFile(path)
		berthtest.Must(r.t, err)
		r.file(path, content)
		r.copied = append(r.copied, path)
	}
}

func (r *rootFS) file(path string, content []byte) {
	r.add(tar.Header{Name: path, Mode: 0o755, Size: int64(len(content))}, content)
}

func (r *rootFS) add(header tar.Header, content []byte) {
	header.Name = strings.TrimPrefix(header.Name, "/")
	berthtest.Must(r.t, r.archive.WriteHeader(&header))
	_, err := r.archive.Write(content)
	berthtest.Must(r.t, err)
}
