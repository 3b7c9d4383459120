package supervisor

import (
	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
	"github.com/berth/berth/db"
)

// A connection carries one request, and replies until one has a snapshot or an
// error. After a status it may carry further ones. A supervisor outlives
// upgrades, so these messages only ever gain members.

// startVersion rises whenever an older supervisor would misread a Start.
const startVersion = 1

type verb string

const (
	verbStatus  verb = "status"
	verbInspect verb = "inspect"
	verbWait    verb = "wait"
	verbUp      verb = "up"
	verbDown    verb = "down"
	verbSample  verb = "sample"
	verbSave    verb = "save"
)

// reads reports whether the verb is one for which no supervisor is ever started.
func (v verb) reads() bool { return v != verbUp && v != verbDown && v != "" }

type request struct {
	Verb verb `json:"verb"`
	// Apps are names as their entries spell them. None means the whole stack.
	Apps     []string `json:"apps,omitempty"`
	Progress bool     `json:"progress,omitempty"`
	Version  int      `json:"version,omitempty"`
	Start    *Start   `json:"start,omitempty"`
}

// Start is what a supervisor needs to bring a stack up.
type Start struct {
	Workspace db.Workspace       `json:"workspace"`
	Manifest  *manifest.Manifest `json:"manifest"`
	// Env is the starter's environment, with NUL between its entries. It is
	// bytes because JSON would replace whatever is not UTF-8.
	Env []byte `json:"env"`
	// Restart restarts the named apps even if nothing about them has changed.
	Restart   bool `json:"restart,omitempty"`
	NoInstall bool `json:"noInstall,omitempty"`
}

// reply with no member set says that a request which may take long was accepted.
type reply struct {
	Progress string         `json:"progress,omitempty"`
	Snapshot *Snapshot      `json:"snapshot,omitempty"`
	Error    *command.Error `json:"error,omitempty"`
	// Exiting says that the connection will close when the supervisor is gone.
	Exiting bool `json:"exiting,omitempty"`
}
