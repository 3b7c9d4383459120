package command

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"github.com/berth/berth/redact"
)

// The limits on a call.
const (
	MaxArgumentBytes = 64 << 10
	MaxReplyBytes    = 1 << 20

	maxDepth      = 8
	maxCharacters = 32_768
	maxEntries    = 100

	// These keep an error within MaxReplyBytes, whatever JSON must escape in it.
	maxErrorText   = 8_000
	maxDetailBytes = MaxReplyBytes - 128<<10
)

// screen parses arguments, and refuses what no command takes, whatever its schema.
func screen(raw json.RawMessage) (map[string]any, *Error) {
	if len(raw) > MaxArgumentBytes {
		return nil, Errorf(InvalidArguments, "the arguments are over %d bytes", MaxArgumentBytes)
	}
	if raw = bytes.TrimSpace(raw); len(raw) == 0 || string(raw) == "null" {
		return map[string]any{}, nil
	}
	var value any
	if err := json.Unmarshal(raw, &value); err != nil {
		return nil, Errorf(InvalidArguments, "the arguments are not valid JSON: %v", err)
	}
	args, ok := value.(map[string]any)
	if !ok {
		return nil, Errorf(InvalidArguments, "the arguments must be a JSON object")
	}
	return args, screenValue("arguments", args, 1)
}

func screenValue(name string, value any, depth int) *Error {
	switch value := value.(type) {
	case string:
		if utf8.RuneCountInString(value) > maxCharacters {
			return Errorf(InvalidArguments, "%q is over %d characters", clip(name), maxCharacters)
		}
	case []any:
		if err := screenSize(name, len(value), depth); err != nil {
			return err
		}
		for _, item := range value {
			if err := screenValue(name, item, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		if err := screenSize(name, len(value), depth); err != nil {
			return err
		}
		for key, member := range value {
			if err := screenKey(key); err != nil {
				return err
			}
			if err := screenValue(key, member, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func screenSize(name string, entries, depth int) *Error {
	if depth > maxDepth {
		return Errorf(InvalidArguments, "the arguments nest more than %d deep", maxDepth)
	}
	if entries > maxEntries {
		return Errorf(InvalidArguments, "%q has more than %d entries", clip(name), maxEntries)
	}
	return nil
}

func screenKey(key string) *Error {
	if key == "__proto__" || key == "prototype" || key == "constructor" {
		return Errorf(InvalidArguments, "the key %q is not allowed", key)
	}
	if redact.CredentialKey(key) {
		return Errorf(InvalidArguments, "the key %q looks like a credential", clip(key)).
			WithHint("no command takes a credential as an argument")
	}
	return nil
}

// clip shortens a caller's text for use in a message.
func clip(text string) string { return Clip(text, 200) }

// Clip cuts text after most characters, and marks the cut.
func Clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
