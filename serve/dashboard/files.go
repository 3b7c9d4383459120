package dashboard

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var embedded embed.FS

func files() http.Handler {
	page, _ := fs.Sub(embedded, "page") // The name is valid.
	return http.FileServerFS(page)
}
