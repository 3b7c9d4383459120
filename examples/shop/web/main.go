// The shop's front end. It finds its own worktree's API through API_PORT, which
// berth gives to every app of the stack.
package main

import (
	"encoding/json"
	"html/template"
	"log"
	"net/http"
	"os"
)

const page = `<!doctype html>
<title>Shop</title>
<h1>Shop</h1>
<ul>{{range .Products}}<li>{{.}}</li>{{end}}</ul>
<p>From the API of workspace {{.Workspace}}</p>
`

type catalog struct {
	Workspace string
	Products  []string
}

func main() {
	view := template.Must(template.New("shop").Parse(page))
	http.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		products, err := fetchCatalog()
		if err == nil {
			err = view.Execute(w, products)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
		}
	})
	address := "127.0.0.1:" + os.Getenv("WEB_PORT")
	log.Println("web on", address)
	log.Fatal(http.ListenAndServe(address, nil))
}

func fetchCatalog() (c catalog, _ error) {
	response, err := http.Get("http://127.0.0.1:" + os.Getenv("API_PORT") + "/catalog")
	if err != nil {
		return c, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&c)
	return c, err
}
