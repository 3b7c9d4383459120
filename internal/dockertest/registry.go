package dockertest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// Registry serves a busybox image on loopback, and returns its name. A pull
// stalls until release is closed.
func Registry(t *testing.T, release <-chan struct{}) (image string) {
	t.Helper()
	mux := http.NewServeMux()
	serve := func(mediaType string, blob []byte) (descriptor string) {
		mux.HandleFunc("/v2/box/blobs/"+digest(blob), func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-release:
				_, _ = w.Write(blob)
			case <-r.Context().Done():
			}
		})
		return fmt.Sprintf(`{"mediaType":%q,"digest":%q,"size":%d}`, mediaType, digest(blob), len(blob))
	}

	root := busybox(t)
	berthtest.Must(t, root.archive.Close())
	layer := root.tarball.Bytes()
	config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"rootfs":{"type":"layers","diff_ids":[%q]}}`, runtime.GOARCH, digest(layer))
	manifest := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,"config":%s,"layers":[%s]}`, manifestType,
		serve("application/vnd.oci.image.config.v1+json", config), serve("application/vnd.oci.image.layer.v1.tar", layer))
	mux.HandleFunc("/v2/{$}", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("/v2/box/manifests/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", manifestType)
		_, _ = w.Write(manifest)
	})

	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.Listener.Addr().String() + "/box"
}

func digest(blob []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(blob)) }
