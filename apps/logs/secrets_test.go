package logs

import (
	"strings"
	"testing"
)

func TestSecretsNeverReachTheDisk(t *testing.T) {
	w := newWriter(t)
	a := start(t, w, Source{App: "web", Secrets: []string{"tulip-garden-42\n", "first half\nsecond half", ""}})
	a.print("using tulip-gar")
	awaitLog(t, w, "using ")
	a.print("den-42 now\n<first half\r\n")
	awaitLog(t, w, "using [redacted] now", "<")
	a.print("second half>\npress t")
	awaitLog(t, w, "using [redacted] now", "<[redacted]>", "press t")
	a.print("ulle")
	a.exit()
	awaitLog(t, w, "using [redacted] now", "<[redacted]>", "press tulle")
	for _, piece := range []string{"tuli", "den-42", "half"} {
		if strings.Contains(onDisk(t, w.dir), piece) {
			t.Errorf("%q was stored", piece)
		}
	}
}

func TestPrivateKeysNeverReachTheDisk(t *testing.T) {
	expand := strings.NewReplacer(
		"BEGIN", "-----BEGIN RSA PRIVATE KEY-----", "END", "-----END RSA PRIVATE KEY-----",
		"BODY", strings.Repeat("Zq9+", 16), "TAIL", "Zq9=", "MASK", "[redacted]",
	).Replace
	for name, c := range map[string]struct{ output, want string }{
		"plain":       {"BEGIN\nBODY\nBODY\nTAIL\nEND\nok", "BEGIN\nMASK\nEND\nok"},
		"crlf":        {"KEY=BEGIN\r\nBODY\r\nTAIL\r\nEND\r\n", "KEY=BEGIN\nMASK\nEND"},
		"coloured":    {"\x1b[32mBEGIN\n\x1b[32mBODY\x1b[0m\n\x1b[32mTAIL\x1b[0m\nEND", "BEGIN\nMASK\nEND"},
		"encrypted":   {"BEGIN\nProc-Type: 4,ENCRYPTED\n\nBODY\nEND", "BEGIN\nProc-Type: 4,ENCRYPTED\n\nMASK\nEND"},
		"in json":     {`{"a":"BEGIN\nBODY\nTAIL\nEND\n","b":"BEGIN\nTAIL\nEND"}`, `{"a":"BEGINMASKEND\n","b":"BEGINMASKEND"}`},
		"prefixed":    {"db | BEGIN\ndb | BODY\ndb | TAIL\ndb | END\ndb | up", "db | BEGIN\ndb | MASK\ndb | MASK\ndb | END\ndb | up"},
		"quoted":      {"k: 'BEGIN\\n' +\n 'BODY\\n' +\n 'TAIL\\n' +\n 'END'", "k: 'BEGIN\\n' +\n 'MASK\\n' +\n 'MASK\\n' +\n 'END'"},
		"interrupted": {"BEGIN\nBODY\nGET /a 200\nBODY\nEND", "BEGIN\nMASK\nGET /a 200\nMASK\nEND"},
		"cut short":   {"BEGIN\nBODY\nTAIL", "BEGIN\nMASK"},
		"mentioned":   {"no 'BEGIN' in it\na b\nc d\ne f\ng h\nready", "no 'BEGIN' in it\na b\nc d\ne f\ng h\nready"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWriter(t)
			run(t, w, web, expand(c.output))
			got := strings.Join(texts(query(t, w.dir, Query{Limit: everything, Raw: true})), "\n")
			if got != expand(c.want) || strings.Contains(onDisk(t, w.dir), "Zq9") {
				t.Fatalf("got %q", got)
			}
		})
	}
}

func TestHalfAKeyLineIsNotStoredAsAPrompt(t *testing.T) {
	w := newWriter(t)
	a := start(t, w, web)
	defer a.exit()
	a.print("-----BEGIN PRIVATE KEY-----\nZq9")
	awaitLog(t, w, "-----BEGIN PRIVATE KEY-----", "[redacted]")
	if strings.Contains(onDisk(t, w.dir), "Zq9") {
		t.Fatal("it was stored")
	}
}
