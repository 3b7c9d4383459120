package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/berth/berth/command"
)

const (
	toStdout = "-"
	// pictureGCPercent lets a call end before its picture sets off a collection.
	pictureGCPercent = 400
)

// canvasFor returns nil when any picture is to stay in the JSON.
func (l line) canvasFor(c *command.Command) (*command.Canvas, error) {
	switch file := l.flags[outputFlag]; {
	case !c.Pictures() || l.has(jsonFlag) && file == "":
		return nil, nil
	case l.has(jsonFlag) && file == toStdout:
		return nil, l.topic.usageError("-o - cannot be used with --json")
	default:
		debug.SetGCPercent(pictureGCPercent)
		return &command.Canvas{Wanted: file != ""}, nil
	}
}

// pictured prints a result, and saves its picture: with no file named, in a
// temporary one.
func (p *printer) pictured(data json.RawMessage, c *command.Command, caller command.Caller, name string) error {
	if name == toStdout {
		_, err := p.out.Write(caller.Canvas.PNG)
		return err
	}
	path, err := savePicture(caller, name)
	if err != nil {
		return fmt.Errorf("cannot save the picture: %w", err)
	}
	return p.result(data, func(v *command.View, data json.RawMessage) error {
		err := c.Show(v, data)
		v.Say("Saved %s", cmp.Or(name, path))
		return err
	})
}

func savePicture(caller command.Caller, name string) (path string, err error) {
	var file *os.File
	if name == "" {
		file, err = os.CreateTemp("", "berth-*.png")
	} else {
		file, err = os.Create(caller.Path(name))
	}
	if err != nil {
		return "", err
	}
	_, err = file.Write(caller.Canvas.PNG)
	return file.Name(), cmp.Or(err, file.Close())
}
