package doctor

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/berth/berth/apps/container"
	"github.com/berth/berth/apps/launch"
	"github.com/berth/berth/db"
)

const defaultEngine = "unix:///var/run/docker.sock"

func (e exam) docker(ctx context.Context) Check {
	engine, err := container.Find(e.call.Env, e.dir, db.Workspace{}, (*exec.Cmd).Run)
	if err != nil {
		check := Absent.from(err)
		check.Detail += "; only containers need it"
		return check
	}
	address, err := engineAddress(e.call.Env)
	if err != nil {
		return Warning.from(err).withFix("pick one of docker context ls with docker context use, or correct DOCKER_CONTEXT")
	}
	if !strings.HasPrefix(address, "unix://") {
		return Skipped.because("the engine at %s is reached over a network", address).withFix("try it yourself, with docker version")
	}
	// The client is held to the address that was judged, and loses the variables
	// that would have it send telemetry.
	client := engine.Client()
	client.Env = append(client.Env, "DOCKER_HOST="+address, "DOCKER_CONTEXT=")
	switch err := container.Open(client, e.dir, db.Workspace{}, (*exec.Cmd).Run).Ping(ctx); {
	case err == nil:
		return OK.because("the engine answers at %s", address)
	case outOfTime(ctx):
		return silent("the engine at " + address).withFix("restart Docker")
	default:
		check := Warning.from(err)
		check.Detail += " (" + address + ")"
		return check.withFix("%s", cmp.Or(check.Fix, "see what docker version says"))
	}
}

// engineAddress reads the client's settings. It cannot ask the client, whose
// older releases contact the engine before every command.
func engineAddress(env []string) (string, error) {
	if host := launch.Getenv(env, "DOCKER_HOST"); host != "" {
		return host, nil
	}
	dir := cmp.Or(launch.Getenv(env, "DOCKER_CONFIG"), filepath.Join(launch.Getenv(env, "HOME"), ".docker"))
	var config struct{ CurrentContext string }
	_ = readJSON(filepath.Join(dir, "config.json"), &config) // The client too goes on without it.
	name := cmp.Or(launch.Getenv(env, "DOCKER_CONTEXT"), config.CurrentContext, "default")
	if name == "default" {
		return defaultEngine, nil
	}
	var stored struct {
		Endpoints struct{ Docker struct{ Host string } }
	}
	if err := readJSON(filepath.Join(dir, "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte(name))), "meta.json"), &stored); err != nil {
		return "", fmt.Errorf("the Docker context %q is missing or damaged", name)
	}
	return cmp.Or(stored.Endpoints.Docker.Host, defaultEngine), nil
}

func readJSON(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
