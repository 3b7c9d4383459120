package tools

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// imageWriter puts a picture into a reply as it is written. mcp-go would scan its
// base64 three times over, which takes longer than capturing and encoding it.
type imageWriter struct {
	http.ResponseWriter

	mu  sync.Mutex // Progress is written by another goroutine.
	png []byte
	// marker stands for the picture until then. Nobody else can know it.
	marker []byte
}

func (w *imageWriter) block(png []byte) mcp.Content {
	marker := rand.Text()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.png, w.marker = png, []byte(marker)
	return mcp.NewImageContent(marker, "image/png")
}

func (w *imageWriter) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before, after, found := bytes.Cut(message, w.marker)
	if w.png == nil || !found {
		return w.ResponseWriter.Write(message)
	}
	whole := append(make([]byte, 0, len(message)+base64.StdEncoding.EncodedLen(len(w.png))), before...)
	_, err := w.ResponseWriter.Write(append(base64.StdEncoding.AppendEncode(whole, w.png), after...))
	return len(message), err
}

func (w *imageWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() } // The next write fails too.

func (w *imageWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
