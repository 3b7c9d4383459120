package command

import (
	"bytes"
	"encoding/json"
)

// Encode is json.Marshal, leaving <, > and & as people wrote them.
func Encode(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}

// withMembers sets members of an object without passing the others through float64.
func withMembers(object json.RawMessage, changes map[string]any) json.RawMessage {
	if len(changes) == 0 {
		return object
	}
	var members map[string]json.RawMessage
	_ = json.Unmarshal(object, &members) // It was screened, or made here.
	for name, value := range members {
		if _, changed := changes[name]; !changed {
			changes[name] = value
		}
	}
	return must(Encode(changes))
}
