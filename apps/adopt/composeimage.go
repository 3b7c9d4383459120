package adopt

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/berth/berth/apps/dnslabel"
	"github.com/berth/berth/apps/manifest"
)

// findImage gives an entry its image, and the tasks that build it.
func (c composeReader) findImage(e *entry, s composeService) (found bool) {
	var built *entry
	if s.Build != nil {
		built = c.build(e, *s.Build)
		e.waitFor(built)
	} else if e.image, found = c.resolve(e, "image", s.Image); !found || e.image == "" {
		return false
	}

	// A manifest has no key for these, but an image can hold them.
	dockerfile := []string{"FROM " + e.image}
	for _, setting := range [][3]string{{"WORKDIR", "working_dir", s.WorkingDir}, {"USER", "user", string(s.User)}} {
		if value, whole := c.resolve(e, setting[1], setting[2]); whole && value != "" && !strings.Contains(value, "\n") {
			dockerfile = append(dockerfile, setting[0]+" "+value)
		}
	}
	if s.Entrypoint != nil {
		array, _ := json.Marshal(append([]string{}, c.arguments(e, "entrypoint", *s.Entrypoint)...)) // Strings always encode.
		dockerfile = append(dockerfile, "ENTRYPOINT "+string(array))
	}
	if len(dockerfile) > 1 {
		e.image = c.tag(e.name + "-set")
		script := `printf '%s\n' "$@" | docker build --tag ` + e.image + " -"
		task := c.addChore(e.name+"-image", "gives the image of "+e.name+" its folder, user or entrypoint", append([]string{"sh", "-c", script, "sh"}, dockerfile...)...)
		if task.ReadyTimeout = slowTask; built != nil {
			task.waitFor(built)
		}
		e.waitFor(task)
	}
	return true
}

// tag differs in each worktree, since their code does.
func (c composeReader) tag(name string) string {
	return "berth-" + cmp.Or(dnslabel.Of(name, dnslabel.Max), "app") + ":" + manifest.WorkspaceID
}

func (c composeReader) build(e *entry, given either[composeBuild]) *entry {
	b := given.long
	e.image = c.tag(e.name)
	task := c.addChore(e.name+"-build", "builds the image of "+e.name, "docker", "build", "--tag", e.image)
	task.ReadyTimeout = slowTask
	c.noteLeftOut(e.name+"'s build", otherKeys[composeBuild](given.keys))

	context, _ := c.resolve(e, "build", cmp.Or(given.short, b.Context, "."))
	if !strings.Contains(context, "://") && !strings.HasPrefix(context, "git@") {
		context = c.hostPath(e, context)
	}
	if dockerfile, _ := c.resolve(e, "dockerfile", b.Dockerfile); filepath.IsAbs(dockerfile) {
		task.command = append(task.command, "--file", dockerfile)
	} else if dockerfile != "" && dockerfile != "Dockerfile" {
		task.command = append(task.command, "--file", filepath.Join(context, dockerfile))
	}
	if target, whole := c.resolve(e, "target", b.Target); whole && target != "" {
		task.command = append(task.command, "--target", target)
	}
	c.setVariables(task, b.Args, c.dotenv())
	for _, arg := range b.Args {
		// Given by name alone, an argument comes from the task's environment.
		arg, _, _ = strings.Cut(arg, "=")
		if value, known := task.Environment[arg]; known {
			arg += "=" + string(value)
		}
		task.command = append(task.command, "--build-arg", arg)
	}
	task.Environment = nil
	task.command = append(task.command, context)
	return task
}
