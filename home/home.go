// Package home locates berth's state folder and names what is kept in it.
package home

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
)

// Dir is the absolute path of a state folder. It need not exist yet.
type Dir string

// Variable overrides where the state folder is.
const Variable = "BERTH_HOME"

// Locate finds the state folder that the environment asks for.
func Locate() (Dir, error) {
	if dir := os.Getenv(Variable); dir != "" {
		dir, err := filepath.Abs(dir)
		return Dir(dir), err
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return Dir(filepath.Join(state, "berth")), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot place the state folder; set %s: %w", Variable, err)
	}
	return Dir(filepath.Join(user, ".local", "state", "berth")), nil
}

// Database is the SQLite file.
func (d Dir) Database() string { return d.join("berth.db") }

// ServerFile tells clients where the running server is.
func (d Dir) ServerFile() string { return d.join("server.json") }

// Server is the folder of the server's lock and control socket.
func (d Dir) Server() string { return d.join("run", "server") }

// Certificates is the folder of the certificates that berth makes for itself.
func (d Dir) Certificates() string { return d.join("tls") }

// Supervisor is the folder of a workspace supervisor's lock and control socket.
func (d Dir) Supervisor(workspaceID string) string { return d.join("run", Hash(workspaceID)) }

// Logs is the folder of a workspace's logs.
func (d Dir) Logs(workspaceID string) string { return d.join("logs", Hash(workspaceID)) }

// Metrics is the folder of a workspace's metrics.
func (d Dir) Metrics(workspaceID string) string { return d.join("metrics", Hash(workspaceID)) }

// Desktop is the folder of what a workspace's desktop apps keep between runs.
func (d Dir) Desktop(workspaceID string) string { return d.join("desktop", Hash(workspaceID)) }

// Turn is the lock file of whatever the text stands for.
func (d Dir) Turn(subject string) string { return d.join("turns", Hash(subject)) }

// Trash is the folder of removed worktrees.
func (d Dir) Trash() string { return d.join("trash") }

// Env is the environment entry that points a child berth at this folder.
func (d Dir) Env() string { return Variable + "=" + string(d) }

func (d Dir) join(parts ...string) string { return filepath.Join(string(d), filepath.Join(parts...)) }

// Hash turns any text into a short name that is safe in a path or a DNS label.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
