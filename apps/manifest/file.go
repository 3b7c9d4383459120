package manifest

// File is agent-up.json as it is written. It and the types below declare each key
// once, for the parser and the schema alike:
//
//	json:"name,omitempty"  the key; without omitempty it is required
//	jsonschema:"…"         what it means
//	default:"10"           its value when it is absent
//	range:"0,100"          the bounds of a number
//	enum:"no,always"       the words that it may be
//	most:"32"              the limit on a string's characters, or on a list's items
//	pattern:"^a"           what an editor holds a string to; the parser has finer words
type File struct {
	Schema       string           `json:"$schema,omitempty" jsonschema:"Where editors find this schema."`
	Name         string           `json:"name" most:"200" pattern:"\\S" jsonschema:"The workspace is named after it."`
	Display      *Display         `json:"display,omitempty" jsonschema:"Labels that are shown in place of the real ones."`
	Applications []ProcessEntry   `json:"applications,omitempty" jsonschema:"Processes."`
	Desktop      []DesktopEntry   `json:"desktopApplications,omitempty" jsonschema:"GUI programs, each on a display of its own. Linux only."`
	Services     []ContainerEntry `json:"services,omitempty" jsonschema:"Containers."`
	Docker       []ContainerEntry `json:"docker,omitempty" jsonschema:"Containers, as under services."`
	Dotnet       []DotnetEntry    `json:"dotnet,omitempty" jsonschema:"Processes that dotnet run starts."`

	Prompts      any `json:"prompts,omitempty" jsonschema:"Belongs to another tool, and is ignored."`
	Commits      any `json:"commits,omitempty" jsonschema:"Belongs to another tool, and is ignored."`
	Verification any `json:"verification,omitempty" jsonschema:"Belongs to another tool, and is ignored."`
	Coverage     any `json:"coverage,omitempty" jsonschema:"Belongs to another tool, and is ignored."`
}

// ProcessEntry declares a process.
type ProcessEntry struct {
	Named
	Folder
	Command Arguments `json:"command" jsonschema:"A string, split by the shell's quoting rules, or an array. It is launched without a shell. {{VARIABLE}} becomes that port's number."`
	Options
}

// DesktopEntry declares a GUI program.
type DesktopEntry struct {
	ProcessEntry
	Window  *Window `json:"window,omitempty" jsonschema:"The size of its display."`
	Runtime string  `json:"runtime,omitempty" default:"linux" enum:"linux" jsonschema:"The system that it runs on."`
}

// ContainerEntry declares a container.
type ContainerEntry struct {
	Named
	Image   string    `json:"image" pattern:"^\\s*[^\\s-]\\S*\\s*$" jsonschema:"The image, as in postgres:16. A missing one is pulled."`
	Command Arguments `json:"command,omitempty" jsonschema:"A string or an array of arguments, which follow the image."`
	Options
	Volumes Strings `json:"volumes,omitempty" jsonschema:"Mounts: name:/target, private to the workspace, or ./folder:/target, from its root. :ro may follow."`
}

// DotnetEntry declares a process that dotnet run starts.
type DotnetEntry struct {
	Named
	Folder
	SDK Scalar     `json:"sdk,omitempty" jsonschema:"The SDK that must be installed, as in 10.0.x."`
	Run *DotnetRun `json:"run,omitempty" jsonschema:"What dotnet run is given."`
	Options
}

// DotnetRun is what dotnet run is given.
type DotnetRun struct {
	Project   string    `json:"project,omitempty" jsonschema:"The project file, from the entry's path."`
	Arguments Arguments `json:"arguments,omitempty" jsonschema:"A string or an array of further arguments."`
}

// Named opens every entry.
type Named struct {
	Name string `json:"name" most:"200" pattern:"\\S" jsonschema:"Unique in the file, in any letter case."`
}

// Folder is where a process runs, and what prepares that place.
type Folder struct {
	Path    *string   `json:"path,omitempty" jsonschema:"The working folder, under the workspace's root, which is the default."`
	Install Arguments `json:"install,omitempty" jsonschema:"A command that runs to its end before each start, outside readyTimeout."`
}

// Options are the keys that every kind of entry has.
type Options struct {
	Ports            []Port            `json:"ports,omitempty" most:"32" jsonschema:"The ports that berth picks for it."`
	Environment      map[string]Scalar `json:"environment,omitempty" jsonschema:"Variables, which outrank the env files. {{VARIABLE}} becomes that port's number."`
	EnvironmentFiles Strings           `json:"environmentFiles,omitempty" most:"32" jsonschema:"Env files under the workspace's root, read at each launch. A missing one fails the launch."`
	DependsOn        Strings           `json:"dependsOn,omitempty" jsonschema:"The entries that must be ready first."`
	Database         bool              `json:"database,omitempty" default:"false" jsonschema:"Turns on the database explorer. A process with no dependsOn starts after such entries."`
	Once             bool              `json:"once,omitempty" default:"false" jsonschema:"Makes it a task, which is ready when it exits with 0."`
	Autostart        *bool             `json:"autostart,omitempty" default:"true" jsonschema:"If false, it starts only when named, or needed by an entry that starts."`
	Restart          RestartPolicy     `json:"restart,omitempty" default:"no" enum:"no,on-failure,always" jsonschema:"When it is launched again after it exits."`
	ReadyLog         string            `json:"readyLog,omitempty" most:"1000" jsonschema:"A regular expression. It is ready once a line of its output matches."`
	ReadyTimeout     float64           `json:"readyTimeout,omitempty" default:"120" range:"0.01,86400" jsonschema:"The seconds that it has to become ready."`
	StopTimeout      float64           `json:"stopTimeout,omitempty" default:"10" range:"0,86400" jsonschema:"The seconds that it has to stop, before it is killed."`
}

// Arguments is a command line, which a file gives as a string or as an array.
type Arguments []string

// Strings is a list, for which a file may give its one string.
type Strings []string

// Scalar is text, which a file may give as a number or a boolean.
type Scalar string
