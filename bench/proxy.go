package main

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/apps"
	"github.com/berth/berth/proxy"
	"github.com/berth/berth/proxy/ticket"
)

func benchProxy(b *bench) {
	appPort := b.startKilobyteApp()
	berthPort, host, cookie := b.visit(b.path("site"))

	contenders := []struct {
		name string
		port int
	}{{subject, berthPort}, {"Caddy", b.caddy(appPort, cookie)}, {"nginx", b.nginx(appPort, cookie)}}
	rate := b.row("Proxy 1 KiB replies to 32 connections, checking a cookie; 50 is 20,000 requests a second", "µs a request", fasterBy(2, "Caddy"))
	tail := b.row("The 99th percentile of their latency", "ms")
	for turn := range b.runs + 1 {
		for _, c := range contenders {
			perSecond, p99 := b.wrk(c.port, "Host: "+host, "Cookie: "+cookie)
			if turn > 0 { // The first warms up.
				rate.add(c.name, 1e6/perSecond)
				tail.add(c.name, p99.Seconds()*1000)
			}
		}
	}
}

// startKilobyteApp runs nginx as the app that every contender forwards to, and returns its port.
func (b *bench) startKilobyteApp() int {
	dir := b.workspace("site", fmt.Sprintf(`{"name": "web", "command": ["nginx", "-e", "stderr", "-c", %q], "ports": [{"variable": "PORT"}]}`, b.path("app.conf")))
	port := must(strconv.Atoi(decode[apps.Environment](b.run(b.berth, "-C", dir, "apps", "env", "--json")).Variables["PORT"]))
	b.nginxConfig("app", fmt.Sprintf("server { listen 127.0.0.1:%d; return 200 %s; }", port, strings.Repeat("x", 1024)))
	b.run(b.berth, "-C", dir, "up")
	return port
}

// visit redeems a ticket, and returns what a request for the workspace's first app then takes.
func (b *bench) visit(dir string) (port int, host, cookie string) {
	link := decode[proxy.Issued](b.run(b.berth, "-C", dir, "open", "--print", "--json"))
	address := must(url.Parse(link.URL))
	port = must(strconv.Atoi(address.Port()))
	request := must(http.NewRequest(http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", port, link.BootstrapPath), nil))
	request.Header.Set(ticket.Header, link.Ticket)
	reply, err := new(http.Transport).RoundTrip(request)
	check(err)
	defer reply.Body.Close()
	cookie, _, _ = strings.Cut(reply.Header.Get("Set-Cookie"), ";")
	return port, address.Host, cookie
}

func (b *bench) nginxConfig(name, servers string) string {
	var config strings.Builder
	fmt.Fprintf(&config, "daemon off; master_process off; pid %s; events {} http { access_log off; keepalive_requests 1000000000;", b.path(name+".pid"))
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		fmt.Fprintf(&config, "%s_temp_path %s;", kind, b.path(name+"-"+kind))
	}
	return b.write(name+".conf", config.String()+servers+"}")
}

func (b *bench) nginx(appPort int, cookie string) int {
	port := freePort()
	b.start("nginx", "-e", "stderr", "-c", b.nginxConfig("nginx", fmt.Sprintf(`
		upstream app { server 127.0.0.1:%d; keepalive 64; keepalive_requests 1000000000; }
		server {
			listen 127.0.0.1:%d;
			if ($http_cookie != %q) { return 401; }
			location / { proxy_pass http://app; proxy_http_version 1.1; proxy_set_header Connection ""; }
		}`, appPort, port, cookie)))
	awaitPorts(port)
	return port
}

func (b *bench) caddy(appPort int, cookie string) int {
	port := freePort()
	b.start("env", "XDG_DATA_HOME="+b.dir, "XDG_CONFIG_HOME="+b.dir, "caddy", "run", "--config", b.write("Caddyfile", fmt.Sprintf(`{
		admin off
		auto_https off
	}
	:%d {
		bind 127.0.0.1
		@stranger not header Cookie %q
		respond @stranger 401
		reverse_proxy 127.0.0.1:%d
	}
	`, port, cookie, appPort)))
	awaitPorts(port)
	return port
}

func freePort() int {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// wrk loads a loopback port for two seconds. Every reply must be a success.
func (b *bench) wrk(port int, headers ...string) (perSecond float64, p99 time.Duration) {
	args := []string{"--threads=1", "--connections=32", "--duration=2s", "--latency", fmt.Sprintf("http://127.0.0.1:%d/", port)}
	for _, header := range headers {
		args = append(args, "--header="+header)
	}
	report := b.run("wrk", args...)
	if strings.Contains(report, "Non-2xx") || strings.Contains(report, "Socket errors") {
		panic(report)
	}
	after := func(label string) string {
		_, rest, _ := strings.Cut(report, label)
		return strings.Fields(rest)[0]
	}
	return must(strconv.ParseFloat(after("Requests/sec:"), 64)), must(time.ParseDuration(after(" 99% ")))
}
