// Testapp is a small web server that tests run as an app. It listens on $PORT,
// and answers:
//
//	/env/NAME  a variable of its environment
//	/pid       its process id
//	/health    500 while a file named "sick" is in its folder
//	/exit/N    by exiting with status N
//	/say/TEXT  by printing TEXT
//	/file/NAME a file of its folder
//	/hang      never
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

func main() {
	host := flag.String("host", "127.0.0.1", "listen on this address")
	port := flag.String("port", os.Getenv("PORT"), "listen on this port")
	gate := flag.String("after", "", "listen only once this file exists")
	stubborn := flag.Bool("ignore-term", false, "ignore SIGTERM")
	flag.Parse()
	if *stubborn {
		signal.Ignore(syscall.SIGTERM)
	}
	for *gate != "" && !exists(*gate) {
		time.Sleep(5 * time.Millisecond)
	}

	http.HandleFunc("/env/{name}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, os.Getenv(r.PathValue("name"))) })
	http.HandleFunc("/pid", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, os.Getpid()) })
	http.HandleFunc("/say/{text}", func(_ http.ResponseWriter, r *http.Request) { fmt.Println(r.PathValue("text")) })
	http.Handle("/file/", http.StripPrefix("/file", http.FileServer(http.Dir("."))))
	http.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	http.HandleFunc("/health", func(w http.ResponseWriter, _ *http.Request) {
		if exists("sick") {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	http.HandleFunc("/exit/{status}", func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.PathValue("status"))
		w.Header().Set("Content-Length", "0")
		_ = http.NewResponseController(w).Flush()
		os.Exit(status)
	})
	listener, err := net.Listen("tcp", net.JoinHostPort(*host, *port))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
