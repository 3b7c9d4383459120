package manifest

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

func readPorts(n node) (ports []Port) {
	for _, item := range n.atMost(n.items(), "ports") {
		fields, ok := item.object()
		if !ok {
			continue
		}
		variable, protocol := fields.get("variable"), fields.get("protocol")
		port := Port{
			Variable:    variable.text(),
			DefaultPort: fields.get("defaultPort").integer(),
			Protocol:    protocol.word(),
			HealthCheck: readURLPath(fields.get("healthCheck")),
			Metrics:     readURLPath(fields.get("metrics")),
		}
		fields.warnOfUnknown()
		if strings.Trim(port.Protocol, "abcdefghijklmnopqrstuvwxyz0123456789+-.") != "" {
			protocol.fault("", `must be a name such as "http" or "tcp"`)
		}
		switch {
		case port.Variable == "":
		case !IsVariable(port.Variable):
			variable.fault("use letters, digits and _, and do not start with a digit", "is not the name of a variable")
		case slices.ContainsFunc(ports, func(other Port) bool { return other.Variable == port.Variable }):
			variable.fault("", "%s already names another port of this entry", port.Variable)
		}
		ports = append(ports, port)
	}
	return ports
}

func readURLPath(n node) string {
	text := n.text()
	if text == "" {
		return ""
	}
	if parsed, err := url.Parse(text); err != nil || parsed.Scheme != "" || parsed.Host != "" {
		n.fault(`berth knows the host and the port; write only the path, as in "/health"`, "is not a path")
	}
	return "/" + strings.TrimPrefix(text, "/")
}

// IsVariable reports whether a shell would take name as that of a variable.
func IsVariable(name string) bool {
	for i, r := range name {
		if letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'; !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}

// PortRef points at one port of one app.
type PortRef struct {
	App   string
	Index int
}

// VisiblePorts returns the port variables that reach an app: its own, and those
// that only one app declares.
func (m *Manifest) VisiblePorts(app string) map[string]PortRef {
	visible, declared := map[string]PortRef{}, map[string]bool{"": true}
	for _, other := range m.Apps {
		for i, port := range other.Ports {
			switch name := port.Variable; {
			case name != "" && other.Name == app, !declared[name]:
				visible[name], declared[name] = PortRef{other.Name, i}, true
			case visible[name].App != app:
				delete(visible, name)
			}
		}
	}
	return visible
}

// Expand replaces each {{NAME}} whose name is one of the ports.
func Expand(text string, ports map[string]int) string {
	return substitute(text, "{{", "}}", numberOf(ports))
}

// ExpandValue is Expand for an "environment" value, which may also say ${NAME}.
func ExpandValue(text string, ports map[string]int) string {
	return substitute(Expand(text, ports), "${", "}", numberOf(ports))
}

func numberOf(ports map[string]int) func(string) (string, bool) {
	return func(name string) (string, bool) {
		port, ok := ports[name]
		return strconv.Itoa(port), ok
	}
}

// substitute replaces the bracketed names that lookup knows, and keeps the rest.
func substitute(text, opening, closing string, lookup func(name string) (string, bool)) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, closing)
		if !found {
			return out.String() + text
		}
		piece := before + closing
		if start := strings.LastIndex(before, opening); start >= 0 {
			if value, ok := lookup(strings.TrimSpace(before[start+len(opening):])); ok {
				piece = before[:start] + value
			}
		}
		out.WriteString(piece)
		text = after
	}
}

// checkPlaceholders only warns, since the braces may be another tool's.
func checkPlaceholders(m *Manifest, entries []*entry) {
	var declared []string
	for _, app := range m.Apps {
		for _, port := range app.Ports {
			declared = append(declared, port.Variable)
		}
	}
	for _, e := range entries {
		visible := m.VisiblePorts(e.Name)
		for _, t := range e.templates {
			substitute(t.text, "{{", "}}", func(name string) (string, bool) {
				switch _, known := visible[name]; {
				case known || !IsVariable(name) || len(name) > maxNameLength || len(t.at.Warnings) == MaxProblems:
				case slices.Contains(declared, name):
					t.at.warn("give each of those ports a variable of its own", "{{%s}} is left as it is, because several other entries declare it", name)
				default:
					t.at.warn(t.at.suggest(name, declared), "{{%s}} is left as it is, because no port has that variable", name)
				}
				return "", false
			})
		}
	}
}
