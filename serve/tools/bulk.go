package tools

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/command"
)

// bulky is the size from which data is kept from mcp-go.
const bulky = 256

// bulkWriter puts a picture or large data into a reply as it is written. mcp-go
// would scan either three times over, which takes longer than producing it.
type bulkWriter struct {
	http.ResponseWriter

	mu    sync.Mutex // Progress is written by another goroutine.
	parts []part
}

// part is some bulk, and the marker that stands for it until then. Nobody else can know that.
type part struct{ marker, bulk []byte }

func (w *bulkWriter) hold(marker string, bulk []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.parts = append(w.parts, part{[]byte(marker), bulk})
}

func (w *bulkWriter) image(png []byte) mcp.Content {
	marker := rand.Text()
	w.hold(marker, base64.StdEncoding.AppendEncode(nil, png))
	return mcp.NewImageContent(marker, "image/png")
}

func (w *bulkWriter) text(data json.RawMessage) string {
	if len(data) < bulky {
		return string(data)
	}
	quoted, _ := command.Encode(string(data)) // A string always encodes.
	marker := rand.Text()
	w.hold(`"`+marker+`"`, quoted)
	return marker
}

func (w *bulkWriter) object(data json.RawMessage) json.RawMessage {
	if len(data) < bulky {
		return data
	}
	marker := `{"` + rand.Text() + `":0}`
	w.hold(marker, data)
	return json.RawMessage(marker)
}

func (w *bulkWriter) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	whole := message
	for _, p := range w.parts {
		whole = bytes.Replace(whole, p.marker, p.bulk, 1)
	}
	_, err := w.ResponseWriter.Write(whole)
	return len(message), err
}

func (w *bulkWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() } // The next write fails too.

func (w *bulkWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
