package redact_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/berth/berth/redact"
)

func FuzzScrubber(f *testing.F) {
	for i, text := range []string{
		`password=tulip, token: "abc123" Cookie: a=b; c=d`,
		"Authorization: Bearer abc123\n\x1b[1mBasic dXNlcjpwYXNz",
		"https://me:tulip@host/ db://me:a/b@host:5432 ssh://git@host",
		"KEY=-----BEGIN PRIVATE KEY-----\nYWJj\n-----END PRIVATE KEY-----",
		"AKIA0123456789ABCDEF eyJa.eyJb.c ghp_0123456789abcdef",
		`{"token": [1, "a", {"b": ""}], "note": "{\"password\": \"tul\u0069p\\\"\"}", "tulip": null}`,
		`[{"accountKey": "https://host/me"}, {"accountKey": "abc"}, {"STRIPE_KEY": {"é": "é"}}, "\\"]`,
		`[{"taken": "a", "token": "b", "tulip": 1}, {"taken": "a", "token": {"taken": "c"}, "tulip": 2}]`,
	} {
		f.Add(text, "tulip", uint(i*7), uint(i))
	}
	f.Fuzz(func(t *testing.T, text, exact string, at, form uint) {
		s := redact.New(exact)
		got := s.Text(text)
		if twice := s.Text(got); twice != got {
			t.Fatalf("%q became %q", got, twice)
		}
		if len(exact) >= 4 && strings.Count(redact.Mask, exact) == 0 && strings.Contains(got, exact) {
			t.Fatalf("%q shows in %q", exact, got)
		}
		if utf8.ValidString(text) && utf8.ValidString(exact) && !utf8.ValidString(got) {
			t.Fatalf("a character was cut in %q", got)
		}
		checkOnlyMasksAreNew(t, text, redact.New().Text(text))
		checkPlanted(t, text, int(at%uint(len(text)+1)), secretForms[form%uint(len(secretForms))])
		if json.Valid([]byte(text)) {
			checkJSON(t, s, []byte(text))
		}
	})
}

func checkOnlyMasksAreNew(t *testing.T, text, scrubbed string) {
	rest := text
	for kept := range strings.SplitSeq(scrubbed, redact.Mask) {
		// A later pass may mask from or to the middle of a mask.
		kept = strings.TrimFunc(kept, func(r rune) bool { return strings.ContainsRune(redact.Mask, r) })
		var found bool
		if _, rest, found = strings.Cut(rest, kept); !found {
			t.Fatalf("%q became %q", text, scrubbed)
		}
	}
}

func checkPlanted(t *testing.T, text string, at int, form string) {
	secret := strings.Repeat("c0ffee42", 8)
	planted := text[:at] + " " + strings.Replace(form, "§", secret, 1) + text[at:]
	if got := redact.New().Text(planted); strings.Contains(got, secret) && !strings.Contains(text, secret[:8]) {
		t.Fatalf("the secret of %q shows in %q", planted, got)
	}
}

func checkJSON(t *testing.T, s redact.Scrubber, doc []byte) {
	got := s.JSON(doc)
	if !json.Valid(got) {
		t.Fatalf("JSON(%s) = %s", doc, got)
	}
	if !utf8.Valid(doc) {
		return // The decoder would replace the bytes that JSON keeps.
	}
	before, after := json.NewDecoder(bytes.NewReader(doc)), json.NewDecoder(bytes.NewReader(got))
	before.UseNumber()
	after.UseNumber()
	// next takes a token from both documents, and returns the original.
	next := func(masked func(text string) bool) json.Token {
		token, _ := before.Token()
		want := token
		if text, ok := token.(string); ok && masked(text) {
			want = redact.Mask
		} else if ok {
			want = string([]rune(s.Text(text)))
		}
		if scrubbed, _ := after.Token(); scrubbed != want {
			t.Fatalf("JSON(%s) = %s, with %v for %v", doc, got, scrubbed, want)
		}
		return token
	}
	var value func(key string, underSecret bool)
	value = func(key string, underSecret bool) {
		secret := underSecret || redact.SecretName(key)
		opening := next(func(text string) bool {
			account := key == "accountKey" && (strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://"))
			return text != "" && (underSecret || secret && !account)
		})
		if _, nested := opening.(json.Delim); !nested {
			return
		}
		never := func(string) bool { return false }
		for before.More() {
			var member string
			if opening == json.Delim('{') {
				member = next(never).(string)
			}
			value(member, secret)
		}
		next(never)
	}
	value("", false)
}
