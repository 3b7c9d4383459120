package command

import (
	"encoding/json"
	"reflect"
)

// pictureMember holds a picture in a result's JSON, as base64.
const pictureMember = "png"

// Picture is embedded in a result that can carry one. It is not scrubbed, and
// does not count against MaxReplyBytes.
type Picture struct {
	PNG []byte `json:"-"`
}

func (p Picture) picture() []byte { return p.PNG }

type pictured interface{ picture() []byte }

// Canvas is a door's own way to show a picture.
type Canvas struct {
	// PNG is set by a call whose result has a picture, which its JSON then lacks.
	PNG []byte
	// Side, if set, is the longest side that is of use to the reader.
	Side int
	// Wanted says that the caller has asked for a picture, as by naming a file for it.
	Wanted bool
}

// Pictures reports whether the command's result can carry a picture.
func (c *Command) Pictures() bool { return c.result.typ.Implements(reflect.TypeFor[pictured]()) }

// withPicture puts a result's picture on the caller's canvas, or else in its JSON.
func (c *Call) withPicture(result any, data json.RawMessage) json.RawMessage {
	carrier, ok := result.(pictured)
	switch {
	case !ok || carrier.picture() == nil:
		return data
	case c.Canvas != nil:
		c.Canvas.PNG = carrier.picture()
		return data
	}
	return withMembers(data, map[string]any{pictureMember: carrier.picture()}) // Bytes encode as base64.
}
