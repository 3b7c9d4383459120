// Manpage writes berth(1) for a release. It is a program of its own, so that
// berth carries none of it.
//
//	go run ./internal/manpage RELEASE DATE > berth.1
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/berth/berth/cli"
	"github.com/berth/berth/db"
	"github.com/berth/berth/internal/wiring"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("give a release, and its date in RFC 3339")
	}
	released, err := time.Parse(time.RFC3339, os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	shell := &cli.Shell{Version: os.Args[1]}
	wiring.Wire(shell, "", db.New("")) // No command runs, so there is no state.
	if _, err := fmt.Print(shell.ManPage(released)); err != nil {
		log.Fatal(err)
	}
}
