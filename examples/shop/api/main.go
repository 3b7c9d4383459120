// The shop's API. It listens on the port that berth gives it.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
)

type catalog struct {
	Workspace string   `json:"workspace"`
	Products  []string `json:"products"`
}

func main() {
	http.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("GET /catalog", func(w http.ResponseWriter, r *http.Request) {
		log.Println(r.Method, r.URL)
		w.Header().Set("Content-Type", "application/json")
		reply := catalog{os.Getenv("AGENT_UP_WORKSPACE_ID"), []string{"Anchor", "Fender", "Mooring line"}}
		if err := json.NewEncoder(w).Encode(reply); err != nil {
			log.Println(err)
		}
	})
	address := "127.0.0.1:" + os.Getenv("API_PORT")
	log.Println("api on", address)
	log.Fatal(http.ListenAndServe(address, nil))
}
