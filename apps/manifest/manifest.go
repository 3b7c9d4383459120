// Package manifest reads and checks agent-up.json, the file that declares a
// workspace's stack.
package manifest

import (
	_ "embed"
	"time"
)

// Format describes the file, in Markdown.
//
//go:embed format.md
var Format string

// FileName is the manifest's name in the root of a workspace.
const FileName = "agent-up.json"

// Manifest is a checked agent-up.json with every default filled in.
type Manifest struct {
	Name    string  `json:"name"`
	Display Display `json:"display"`
	// Apps holds the entries of every section, in the order of the file.
	Apps []App `json:"apps"`
}

// Display overrides how the workspace is labelled.
type Display struct {
	Name   string `json:"name,omitempty" jsonschema:"Shown as the workspace's name."`
	Branch string `json:"branch,omitempty" jsonschema:"Shown as its branch."`
}

// Kind says how an app runs.
type Kind string

// The kinds of app. A dotnet entry is a Process.
const (
	Process   Kind = "Process"
	Desktop   Kind = "Desktop"
	Container Kind = "Container"
)

// RestartPolicy says when an app that has exited is launched again.
type RestartPolicy string

// The restart policies.
const (
	RestartNo        RestartPolicy = "no"
	RestartOnFailure RestartPolicy = "on-failure"
	RestartAlways    RestartPolicy = "always"
)

// App is one entry of the manifest.
type App struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Line and Key are where the entry stands in the file.
	Line int    `json:"-"`
	Key  string `json:"-"`
	// Command is an argument list whose {{PORT}} placeholders are still in
	// place. For a container it follows the image, and may be empty.
	Command []string `json:"command,omitempty"`
	Install []string `json:"install,omitempty"`
	// Path is the working directory, relative to the root; "." is the root.
	Path        string            `json:"path"`
	Ports       []Port            `json:"ports,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	// EnvironmentFiles are relative to the root.
	EnvironmentFiles []string `json:"environmentFiles,omitempty"`
	Database         bool     `json:"database,omitempty"`

	Image   string   `json:"image,omitempty"`
	Volumes []Volume `json:"volumes,omitempty"`
	Window  Window   `json:"window,omitzero"`
	// Dotnet marks an entry of the dotnet section, whose Command is dotnet run.
	Dotnet bool   `json:"dotnet,omitempty"`
	SDK    string `json:"sdk,omitempty"`

	// DependsOn holds names as their own entries spell them.
	DependsOn    []string      `json:"dependsOn,omitempty"`
	Once         bool          `json:"once,omitempty"`
	Autostart    bool          `json:"autostart"`
	Restart      RestartPolicy `json:"restart"`
	ReadyLog     string        `json:"readyLog,omitempty"`
	ReadyTimeout time.Duration `json:"readyTimeout"`
	StopTimeout  time.Duration `json:"stopTimeout"`
}

// Port is a port that an app asks for. Once it is read, its protocol is in lower case.
type Port struct {
	Variable    string `json:"variable,omitempty" most:"200" pattern:"^([A-Za-z_][A-Za-z0-9_]*)?$" jsonschema:"The variable, and the {{placeholder}}, that holds the port's number."`
	DefaultPort int    `json:"defaultPort,omitempty" range:"0,65535" jsonschema:"For a container, the port inside it; for a process, the one that it would take by itself. It is never the port on this machine."`
	Protocol    string `json:"protocol,omitempty" default:"http" pattern:"^[A-Za-z0-9+.-]*$" jsonschema:"What the port speaks, such as http, tcp or udp."`
	HealthCheck string `json:"healthCheck,omitempty" jsonschema:"A path. The app is ready, and healthy, while it answers with a status below 500."`
	Metrics     string `json:"metrics,omitempty" jsonschema:"A path that gives metrics, as JSON or as Prometheus text."`
}

// Volume is a container's mount. With neither Name nor HostPath it is anonymous.
type Volume struct {
	Name string `json:"name,omitempty"`
	// HostPath is absolute, or relative to the root.
	HostPath string `json:"hostPath,omitempty"`
	Target   string `json:"target"`
	Options  string `json:"options,omitempty"`
}

// Window is the size of a desktop app's display.
type Window struct {
	Width  int `json:"width,omitempty" default:"1280" range:"320,3840" jsonschema:"In pixels."`
	Height int `json:"height,omitempty" default:"800" range:"240,2160" jsonschema:"In pixels."`
}
