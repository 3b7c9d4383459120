package adopt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/apps/manifest"
)

const digits = "0123456789"

// portNumber is 0 for text that is none.
func portNumber(text string) int {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(number)
}

// trailingPort is the number of "3000", "--port=3000" and "host:3000".
func trailingPort(arg string) int { return portNumber(arg[strings.LastIndexAny(arg, ":=")+1:]) }

func followsPortFlag(args []string, i int) bool {
	flag, _, joined := strings.Cut(args[i], "=")
	if !joined {
		flag = args[i-1]
	}
	const leastUnprivileged = 1024 // Below it, -p more likely counts something.
	return slices.Contains([]string{"--port", "-port", "--bind", "--listen", "--addr", "-addr", "http.server", "runserver"}, flag) ||
		slices.Contains([]string{"-p", "-b", "-l", "-S"}, flag) && trailingPort(args[i]) >= leastUnprivileged
}

// service is a server that does not speak HTTP, by the names of its images and clients.
type service struct {
	port       int
	names      []string
	isDatabase bool
}

func services() []service {
	return []service{
		{5432, []string{"postgres", "postgresql", "postgis", "pgvector", "timescaledb", "pg_isready"}, true},
		{3306, []string{"mysql", "mariadb", "mysqladmin"}, true},
		{6379, []string{"redis", "valkey", "redis-stack", "redis-cli"}, false},
		{27017, []string{"mongo", "mongodb"}, false},
		{5672, []string{"rabbitmq"}, false},
		{11211, []string{"memcached"}, false},
		{4222, []string{"nats"}, false},
		{9092, []string{"kafka", "cp-kafka"}, false},
		{1433, nil, false}, {2181, nil, false}, {9042, nil, false}, {1025, nil, false}, {25, nil, false}, {22, nil, false},
	}
}

// addPort declares a port, whose number is 0 if it is not known.
func (e *entry) addPort(number int) {
	port := manifest.Port{DefaultPort: number}
	if slices.ContainsFunc(services(), func(s service) bool { return s.port == number }) {
		port.Protocol = "tcp"
	}
	e.Ports, e.former = append(e.Ports, port), append(e.former, number)
}

// namePorts gives each port a variable.
func (d *draft) namePorts() {
	for _, e := range d.entries {
		stem := strings.ToUpper(strings.ReplaceAll(dnslabel.Of(e.name, dnslabel.Max), "-", "_"))
		if !manifest.IsVariable(stem) {
			stem = strings.TrimSuffix("APP_"+stem, "_")
		}
		for i := range e.Ports {
			prefix := stem
			if i > 0 {
				prefix += "_" + strconv.Itoa(e.Ports[i].DefaultPort)
			}
			for name := prefix + "_PORT"; e.Ports[i].Variable == ""; name = prefix + "_PORT" {
				if prefix += "_HOST"; d.isFree(name, e, e.former[i]) {
					e.Ports[i].Variable = name
				}
			}
		}
	}
}

// isFree reports whether a variable can be a port's. It will then reach every app,
// and outrank whatever that app means by it.
func (d *draft) isFree(name string, owner *entry, former int) bool {
	return !slices.ContainsFunc(d.entries, func(e *entry) bool {
		value, declared := d.variablesOf(e)[name]
		switch {
		case slices.ContainsFunc(e.Ports, func(p manifest.Port) bool { return p.Variable == name }):
			return true
		case e.image == "":
			return declared && value != strconv.Itoa(former) && value != ownPort
		}
		// Inside a container, DB_PORT is the port that goes with the name db.
		return declared || owner.image != "" && slices.Contains(e.DependsOn, owner.name) && !strings.HasSuffix(name, "_HOST_PORT")
	})
}
