package adopt

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// machineAddress matches a port of this machine, as a process or a container names it.
var machineAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:^|[^\w.-])(?:localhost|127\.0\.0\.1|\[::1\]|host\.agent-up)(?::|[; ]\s*port=))(\d+)\b`)
})

// formerOwner is the placeholder of the port that had a number on this machine. Of
// several it is the asker's own, or none.
func (d *draft) formerOwner(asker *entry, number int) string {
	var found []string
	for _, e := range d.entries {
		if i := slices.Index(e.former, number); i >= 0 && number != 0 {
			if found = append(found, "{{"+e.Ports[i].Variable+"}}"); e == asker {
				return found[len(found)-1]
			}
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// redirected points the addresses in text at the ports that berth will pick.
func (d *draft) redirected(e *entry, text string) string {
	if len(e.Ports) > 0 {
		text = strings.ReplaceAll(text, ownPort, "{{"+e.Ports[0].Variable+"}}")
	}
	return machineAddress().ReplaceAllStringFunc(text, func(address string) string {
		match := machineAddress().FindStringSubmatch(address)
		if placeholder := d.formerOwner(e, portNumber(match[2])); placeholder != "" {
			return match[1] + placeholder
		}
		return address
	})
}

func (d *draft) redirectValues() {
	for _, e := range d.entries {
		for name, value := range e.Environment {
			e.setenv(name, d.redirected(e, string(value)))
		}
		if e.image != "" {
			continue // In a container's command, localhost is the container.
		}
		for i, arg := range e.command {
			e.command[i] = d.redirected(e, arg)
			if placeholder := d.formerOwner(e, trailingPort(arg)); i > 0 && placeholder != "" && followsPortFlag(e.command, i) {
				e.command[i] = strings.TrimRight(arg, digits) + placeholder
			}
		}
		if e.chore == "" {
			d.redirectPortVariables(e)
		}
	}
}

// redirectPortVariables is for pairs such as DB_HOST=localhost and DB_PORT=5432.
func (d *draft) redirectPortVariables(e *entry) {
	variables := d.variablesOf(e)
	if _, set := variables["PGPORT"]; !set && e.framework != nil && e.framework.usesLibpq {
		variables["PGPORT"] = "5432"
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		stem, isPort := strings.CutSuffix(name, "PORT")
		isLocal := slices.Contains([]string{"", "localhost", loopback, "0.0.0.0", "::1"}, variables[stem+"HOST"])
		placeholder := d.formerOwner(e, portNumber(variables[name]))
		if isPort && isLocal && placeholder != "" && placeholder != "{{"+name+"}}" {
			e.setenv(name, placeholder)
		}
	}
}

// noteFixedAddresses looks in the places where code usually names another app's port.
func (d *draft) noteFixedAddresses() {
	for _, e := range d.entries {
		if e.image != "" {
			continue
		}
		for _, pattern := range []string{"package.json", "vite.config.*", "next.config.*", "*/settings.py", "config/database.yml", "config/cable.yml"} {
			for _, file := range d.glob(e.dir, pattern) {
				for _, match := range portInCode().FindAllStringSubmatch(d.peek(file), -1) {
					number := portNumber(match[1])
					if placeholder := d.formerOwner(nil, number); placeholder != "" && !d.listensIn(e.dir, number, match[0]) {
						d.note("%s: names the port %d, which now differs in each worktree; read the variable %s there", file, number, strings.Trim(placeholder, "{}"))
					}
				}
			}
		}
	}
}

var portInCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[^#\n]*?(?:localhost:|127\.0\.0\.1:|\bport['"]?: *['"]?)(\d+)\b`)
})

// listensIn reports whether a setting is only that of a server's own port, which its flag outranks.
func (d *draft) listensIn(dir string, number int, setting string) bool {
	return !machineAddress().MatchString(setting) && slices.ContainsFunc(d.entries, func(e *entry) bool {
		return e.image == "" && e.dir == dir && slices.Contains(e.former, number)
	})
}
