package adopt

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/apps/manifest"
)

// mostPorts cuts a wide range short, for which berth could not pick ports in a row.
const mostPorts = 10

var checkedURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:http://|\s)(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::(\d+))?(/[\w./?=-]*)?`)
})

// addPorts also publishes the port by which berth can tell that a service is ready.
func (c composeReader) addPorts(e *entry, s composeService) {
	for _, given := range s.Ports {
		c.addPublished(e, given)
	}
	check := ""
	if test := s.Healthcheck.Test; s.Healthcheck.Disable != "true" && !slices.Contains(test.long, "NONE") {
		check = test.short
		for _, word := range test.long {
			check += " " + string(word)
		}
		check = c.resolverFor(c.dotenv()).resolve(check)
	}

	image, _, _ := strings.Cut(path.Base(s.Image), ":")
	known := slices.IndexFunc(services(), func(known service) bool {
		return slices.ContainsFunc(append(strings.Fields(check), image), func(word string) bool { return slices.Contains(known.names, word) })
	})
	// A task may borrow a server's image for its client.
	isServer := known >= 0 && (len(e.Ports) > 0 || check != "" || s.Entrypoint == nil && len(s.DependsOn) == 0)
	switch url := checkedURL().FindStringSubmatch(check); {
	case url != nil && (strings.Contains(check, "curl") || strings.Contains(check, "wget")):
		e.innerPort(cmp.Or(portNumber(url[1]), 80)).HealthCheck = cmp.Or(url[2], "/")
	case isServer && len(e.Ports) == 0:
		e.innerPort(services()[known].port)
	case check != "" && !isServer:
		if len(e.Ports) == 0 && len(s.Expose) > 0 && portNumber(string(s.Expose[0])) != 0 {
			e.innerPort(portNumber(string(s.Expose[0])))
		}
		c.note(`%s: its healthcheck is a command, which berth does not run; if it is taken for ready too soon, give it a "readyLog"`, e.name)
	}
	if isServer && len(e.Ports) > 0 && e.Ports[0].HealthCheck == "" {
		e.Database = services()[known].isDatabase
		if e.Database {
			e.Ports[0].Protocol = "tcp"
		}
	}
}

// innerPort finds a port by its number in the container, or adds one that was not published.
func (e *entry) innerPort(number int) *manifest.Port {
	i := slices.IndexFunc(e.Ports, func(p manifest.Port) bool { return p.DefaultPort == number && p.Protocol != "udp" })
	if i < 0 {
		i = len(e.Ports)
		e.addPort(number)
		e.former[i] = 0
	}
	return &e.Ports[i]
}

func (c composeReader) addPublished(e *entry, given either[composePort]) {
	p := given.long
	written := cmp.Or(given.short, string(p.Published+":"+p.Target+"/"+p.Protocol))
	// The host's side may stay unknown, since berth picks another.
	mapping, protocol, _ := strings.Cut(c.resolverFor(c.dotenv()).resolve(written), "/")
	parts := strings.Split(":"+mapping, ":")
	outer, _, _ := strings.Cut(parts[len(parts)-2], "-")
	from, to, _ := strings.Cut(parts[len(parts)-1], "-")
	first, last := portNumber(from), portNumber(cmp.Or(to, from))
	if first == 0 || last < first {
		c.note("%s: the port %s is left out, since its number in the container is not known", e.name, strings.Trim(written, ":/"))
		return
	}
	for number := first; number <= last; number++ {
		if len(e.Ports) == mostPorts {
			c.note("%s: only its first %d ports are carried over", e.name, mostPorts)
			return
		}
		if protocol == "udp" {
			e.addPort(number)
			e.Ports[len(e.Ports)-1].Protocol = protocol
			e.former[len(e.Ports)-1] = 0
			continue
		}
		count := len(e.Ports)
		if e.innerPort(number); len(e.Ports) > count && portNumber(outer) != 0 {
			e.former[count] = portNumber(outer) + number - first
		}
	}
}
