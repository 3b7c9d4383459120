package redact_test

import (
	"cmp"
	"testing"

	"github.com/berth/berth/redact"
)

func TestJSON(t *testing.T) {
	tests := []struct{ name, doc, want string }{ // no want: unchanged
		{"layout", "{ \"token\" :\n\"a\" , \"n\": 1.50 }", "{ \"token\" :\n\"[redacted]\" , \"n\": 1.50 }"},
		{"nested", `{"secret":{"a":["b","c"],"d":"e"},"f":"g"}`, `{"secret":{"a":["[redacted]","[redacted]"],"d":"[redacted]"},"f":"g"}`},
		{"last member", `[{"token":"a"},{"b":"c"},"d"]`, `[{"token":"[redacted]"},{"b":"c"},"d"]`},
		{"escaped key", `{"\u0074oken":"a"}`, `{"\u0074oken":"[redacted]"}`},
		{"escaped value", `["a\\","\u0074ulip"]`, `["a\\","[redacted]"]`},
		{"secret in a key", `{"tulip":1}`, `{"[redacted]":1}`},
		{"JSON in a string", `"{\"token\":\"a\"}"`, `"{\"token\":\"[redacted]\"}"`},
		{"types", `{"token":[1,true,null,""]}`, ""},
		{"name as a value", `["token","a"]`, ""},
		{"ordinary escapes", `{"a":"\u00e9\/<"}`, ""},
		{"empty", "", ""},
		{"cut short", `{"a":"b\`, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			doc := []byte(test.doc)
			if got, want := string(redact.New("tulip").JSON(doc)), cmp.Or(test.want, test.doc); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			if string(doc) != test.doc {
				t.Errorf("the input became %s", doc)
			}
		})
	}
}
