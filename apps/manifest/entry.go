package manifest

import (
	"regexp/syntax"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// section is an array of entries at the root of the file.
type section struct {
	key  string
	kind Kind
	// read takes the keys that only this section's entries have.
	read func(*entry)
}

var sections = []section{
	{"applications", Process, (*entry).readProcess},
	{"desktopApplications", Desktop, (*entry).readDesktop},
	{"services", Container, (*entry).readContainer},
	{"docker", Container, (*entry).readContainer},
	{"dotnet", Process, (*entry).readDotnet},
}

// entry is an App, with the places that the checks between entries report on.
type entry struct {
	App
	fields       *object
	name         node
	normalName   string
	dependencies []node
	// templates are the texts that may hold placeholders.
	templates []template
	// missing are the paths that do not exist yet.
	missing []node
}

type template struct {
	at   node
	text string
}

func readEntry(fields *object, s section) *entry {
	e := &entry{fields: fields, name: fields.get("name"), dependencies: fields.get("dependsOn").oneOrMany()}
	e.App = App{
		Name:         readName(e.name),
		Kind:         s.kind,
		Line:         fields.line(),
		Key:          fields.key,
		Path:         ".",
		Ports:        readPorts(fields.get("ports")),
		Database:     fields.get("database").boolean(),
		Once:         fields.get("once").boolean(),
		Autostart:    fields.get("autostart").boolean(),
		Restart:      RestartPolicy(fields.get("restart").word()),
		ReadyLog:     readPattern(fields.get("readyLog")),
		ReadyTimeout: readSeconds(fields.get("readyTimeout")),
		StopTimeout:  readSeconds(fields.get("stopTimeout")),
	}
	e.normalName = norm.NFC.String(e.Name)
	e.readEnvironment()
	s.read(e)
	fields.warnOfUnknown()
	return e
}

func (e *entry) readProcess() {
	e.Command = e.readProgram(e.fields.get("command"))
	e.readFolder()
}

// readFolder takes where a process runs, and what prepares that place.
func (e *entry) readFolder() {
	if install := e.fields.get("install"); install.kind() != '"' || strings.TrimSpace(install.text()) != "" {
		e.Install = e.readProgram(install)
	}
	if path := e.fields.get("path"); path.given() {
		if text := path.text(); text != "" && text != "/" {
			e.Path = e.localPath(path, text)
		}
	}
}

func (e *entry) readDesktop() {
	e.readProcess()
	window, _ := e.fields.get("window").object()
	e.Window = Window{Width: window.get("width").integer(), Height: window.get("height").integer()}
	window.warnOfUnknown()
	e.fields.get("runtime").word()
}

func (e *entry) readDotnet() {
	e.readFolder()
	e.Dotnet, e.SDK = true, e.fields.get("sdk").scalar()
	e.Command = []string{"dotnet", "run"}
	if run, ok := e.fields.get("run").object(); ok {
		if project := run.get("project").text(); project != "" {
			e.Command = append(e.Command, "--project", project)
		}
		e.Command = append(e.Command, e.readArguments(run.get("arguments"))...)
		run.warnOfUnknown()
	}
}

func (e *entry) readContainer() {
	image := e.fields.get("image")
	e.Image = image.withWorkspaceID(strings.TrimSpace(image.text()))
	if image.kind() == '"' && (e.Image == "" || e.Image[0] == '-' || strings.ContainsAny(e.Image, " \t\n")) {
		image.fault(`write it as in "postgres:16"`, "is not the name of an image")
	}
	e.Command = e.readArguments(e.fields.get("command"))
	for _, item := range e.fields.get("volumes").oneOrMany() {
		if item.is(`"`, `a string, as in "data:/var/lib/data"`) {
			e.Volumes = append(e.Volumes, readVolume(item))
		}
	}
}

func (e *entry) readEnvironment() {
	files := e.fields.get("environmentFiles")
	for _, item := range files.atMost(files.oneOrMany(), "env files") {
		if item.is(`"`, "a string") {
			e.EnvironmentFiles = append(e.EnvironmentFiles, e.localPath(item, item.text()))
		}
	}
	environment, ok := e.fields.get("environment").object()
	if !ok {
		return
	}
	e.Environment = make(map[string]string, len(environment.members))
	for _, m := range environment.members {
		if m.name == "" || strings.ContainsAny(m.name, "= \t\r\n\x00") {
			m.fault("", "is not the name of a variable")
		}
		e.Environment[m.name] = m.scalar()
		e.templates = append(e.templates, template{m.node, e.Environment[m.name]})
	}
}

func readName(n node) string {
	name := n.text()
	if n.kind() == '"' && strings.TrimSpace(n.literal().String()) == "" {
		n.fault("", "cannot be empty")
	}
	return name
}

func readPattern(n node) string {
	pattern := n.text()
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		n.fault(`it is a regular expression; put \\ before a character that is meant as it is`, "%.200v", err)
	}
	return pattern
}

func readSeconds(n node) time.Duration { return time.Duration(n.number() * float64(time.Second)) }

func readVolume(n node) Volume {
	parts := strings.Split(n.text(), ":")
	if len(parts) == 1 {
		parts = []string{"", parts[0]}
	}
	source, v := parts[0], Volume{Target: parts[1], Options: strings.Join(parts[2:], ":")}
	switch {
	case len(parts) > 3 || !strings.HasPrefix(v.Target, "/"):
		n.fault(`write "name:/target" or "./folder:/target", with ":ro" after it if need be`, "is not a mount")
	case strings.HasPrefix(source, "~") || strings.HasPrefix(source, "$"):
		n.fault(`write a path that is absolute, or starts with "./" for the workspace's root`, "is not expanded")
	case strings.HasPrefix(source, ".") || strings.Contains(source, "/"):
		v.HostPath = source
	default:
		v.Name = source
	}
	return v
}
