// Package adopt writes a project's first manifest, from the files with which it
// is run today. Each format has a reader, which adds entries to one draft.
package adopt

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/apps/manifest"
	"github.com/berth/berth/command"
)

// Request says what to read, and whether to write.
type Request struct {
	From  []string `json:"from,omitempty" flag:"from" complete:"files" jsonschema:"a file to read, in place of those that berth would pick"`
	Print bool     `json:"print,omitempty" flag:"print" jsonschema:"print the manifest, and write nothing"`
}

// Result is a new manifest.
type Result struct {
	Path    string   `json:"path"`
	Written bool     `json:"written"`
	Sources []string `json:"sources"`
	Text    string   `json:"text"`
	Entries []Entry  `json:"entries"`
	// Page is the entry that a browser would most likely open, if there is one.
	Page string `json:"page,omitempty"`
	// Notes name what was not carried over, and what was guessed.
	Notes []string `json:"notes"`
}

// Entry says in a few words what one entry of a new manifest does.
type Entry struct {
	Name string `json:"name"`
	Does string `json:"does"`
}

// Commands lists the commands that help to write a manifest.
func Commands() []*command.Command {
	return []*command.Command{
		command.New(command.Spec{
			Name: "init_manifest", Shell: "init",
			Summary: "Write agent-up.json from a Procfile, a Compose file or package.json",
			Description: "Also reads process-compose.yaml, and knows Vite, Next.js, Django and Rails. " +
				"Names what it could not carry over, copies no value from an env file, and never overwrites.",
			Examples: []string{"berth init", "berth init --print", "berth init --from Procfile --from docker/compose.yaml"},
			Risk:     command.Write,
		}, initialize, showResult),
		command.New(command.Spec{
			Name: "get_manifest_schema", Shell: "apps schema",
			Summary:  "Print the JSON Schema of agent-up.json, for editors",
			Examples: []string{"berth apps schema > agent-up.schema.json"},
			Risk:     command.Read,
		}, func(_ context.Context, call *command.Call, _ struct{}) (json.RawMessage, error) {
			call.Reveal()
			schema, err := manifest.Schema()
			if err != nil {
				return nil, err
			}
			return command.Encode(schema)
		}, func(v *command.View, schema json.RawMessage) {
			text, _ := json.MarshalIndent(schema, "", "  ") // It was decoded a moment ago.
			v.Line(command.Verbatim.Of(string(text)))
		}),
	}
}

func initialize(ctx context.Context, call *command.Call, in Request) (Result, error) {
	root, err := filepath.EvalSymlinks(call.Dir)
	if err != nil {
		return Result{}, err
	}
	if _, err := os.Lstat(manifest.Path(root)); err == nil && !in.Print {
		return Result{}, exists(root)
	}
	result, err := Draft(ctx, root, call.Env, in.From)
	if err != nil {
		return result, err
	}
	if in.Print {
		call.Reveal() // What is printed must be what would be written.
		return result, nil
	}
	result.Written = true
	return result, create(root, result.Text)
}

func create(root, text string) error {
	file, err := os.OpenFile(manifest.Path(root), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return exists(root)
	} else if err != nil {
		return command.Errorf(command.PreconditionFailed, "cannot write %s in %s: %v", manifest.FileName, root, errors.Unwrap(err)).
			WithHint("berth init --print shows the manifest, and writes nothing")
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(file.Name())
	}
	return err
}

func exists(root string) error {
	return command.Errorf(command.Conflict, "%s already exists", manifest.Path(root)).
		WithHint("berth up runs it; berth init --print shows what init would write")
}

func showResult(v *command.View, r Result) {
	if r.Written {
		v.Say("wrote %s from %s", manifest.FileName, listed(r.Sources))
		v.Table("APP", "DOES")
		for _, e := range r.Entries {
			v.Row(command.Label.Of(e.Name), command.Plain.Of(command.Clip(e.Does, 90)))
		}
	} else {
		v.Line(command.Verbatim.Of(strings.TrimSpace(r.Text)))
	}
	for _, note := range r.Notes {
		v.Aside(command.Caution.Of("note: "), command.Plain.Of(note))
	}
	if !r.Written {
		return
	}
	next := "berth up"
	if r.Page != "" {
		next += ", then berth open " + quoted(r.Page)
	}
	v.Line(command.Strong.Of("next: "), command.Plain.Of(next+"; commit "+manifest.FileName+" to have it in every worktree"))
}

// listed joins words as a sentence does.
func listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
