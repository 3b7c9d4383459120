package redact_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/redact"
)

var marked = regexp.MustCompile(`(?s)«.*?»`)

// checkText requires that s masks what text holds between « and », and nothing else.
func checkText(t *testing.T, s redact.Scrubber, text string) {
	t.Helper()
	input := strings.NewReplacer("«", "", "»", "").Replace(text)
	want := marked.ReplaceAllString(text, redact.Mask)
	if got := s.Text(input); got != want {
		t.Errorf("Text(%q)\n got %q\nwant %q", input, got, want)
	}
}

func TestText(t *testing.T) {
	const begin, end = "-----BEGIN EC PRIVATE KEY-----", "-----END EC PRIVATE KEY-----"
	aws, jwt := "AKIA"+strings.Repeat("Z", 16), "eyJhbGc.eyJzdWI.c2ln"
	tests := map[string][]string{
		"assignments": {
			"password=«tulip» next", "password=«key» next", "Passphrase : «tulip»", `passphrase: "«red tulip»" next`, "STRIPE_KEY=«tulip»",
			"SECRET_KEY_BASE=«tulip»", "/a?token=«tulip»&page=2", "password=«a&b'c»", "'secret' => '«tulip»',",
			`token := "«tulip»"`, `password="«a\"b»" next`, `{\"password\":\"«tulip»\",\"a\":1}`,
			"password=\"«red tulip»\nnext", `"api_key": ["«tulip»"]`, "wrong password: «tulip»", "password=«тюльпан»",
		},
		"one secret runs into the next": {
			`token=«a1,password=»"«red tulip»"`, "token=«a1;password:» «tulip»",
			"PRIVATE_KEY=«-----BEGIN» EC PRIVATE KEY-----\n«QUJD»\n" + end,
			"PRIVATE_KEY=\"«" + begin + "»\n«QUJD»\n" + end + `"`,
		},
		"headers": {
			"Authorization: Bearer «tulip»", "Authorization: ApiKey «tulip77»", "Authorization: Bot «tulip77» sent",
			"Authorization: «tulip77» sent", "sent Bearer «zz.yy-11».", "sent Basic «bWFyaWE6dHVsaXA=»",
			"Cookie: «a=1; b=2»\r\nHost: a",
		},
		"URLs": {
			"https://«maria:tu@lip»@example.org/w", "https://«opaque77»@example.org", "redis://:«tulip»@db:6379",
			"postgres://maria:«tu/lip»@db/app",
		},
		"tokens": {
			"(«ghp_" + strings.Repeat("Z", 36) + "»)", "id «" + aws + "».", "«AIza" + strings.Repeat("z", 35) + "»", "«" + jwt + "» ok",
		},
		"after an escape": {
			"\x1b[32m«" + aws + "»\x1b[0m", "\x1b[1;32m«" + jwt + "»", "\x1b[2mBearer «zz11»", `a\n«` + aws + "»", `a\t«` + jwt + "»",
		},
		"private keys": {begin + "\n«QUJD\nREVG»\n" + end + "\nnext", begin + "\n«QUJD»\n[cut]"},
		"placeholders": {
			"token=$TOKEN", "token=${token}", "password=<password>", "password=%s", "password=****", `password=""`,
			`secret: "{{ vault }}"`, "postgres://app:${PASSWORD}@db/app",
		},
		"code": {"token = getToken()", "token: string;", "token == other", "Token::new", "secret = config.secret"},
		"prose": {
			"", "invalid token: signature mismatch", "/etc/passwd: not found", "use a Bearer token", "Basic usage",
			"Authorization: required for v2beta1", "ssh://git@example.org:2200/w", "http://localhost:5173/@vite/client",
			"task-" + strings.Repeat("a", 20), "X" + aws, "-----BEGIN CERTIFICATE-----\nQUJD\n-----END CERTIFICATE-----",
		},
	}
	for name, texts := range tests {
		t.Run(name, func(t *testing.T) {
			for _, text := range texts {
				checkText(t, redact.Scrubber{}, text)
			}
		})
	}
}

func TestNew(t *testing.T) {
	tests := []struct {
		name, text string
		exact      []string
	}{
		{"every occurrence", "«rose», prim«rose», Rose", []string{"rose"}},
		{"short values", "abc", []string{"", "abc"}},
		{"overlapping values", "«red tulip bulb»", []string{"tulip bulb", "red tulip"}},
		{"inside a shape", "password=«primroses»", []string{"rose"}},
		{"several lines", "a «b\nc\nd» e", []string{"b\nc\nd"}},
		{"part of the mask", "password=«tulip»", []string{"redact"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { checkText(t, redact.New(test.exact...), test.text) })
	}
}

func TestNewCopiesItsValues(t *testing.T) {
	values := []string{"tulip"}
	s := redact.New(values...)
	values[0] = "daisy"
	checkText(t, s, "«tulip» daisy")
}

// A linear scan of each text takes milliseconds; a quadratic one, far more than the limit.
func TestTextScales(t *testing.T) {
	for _, unit := range []string{
		"token=", "token=$A", `token="<`, "cookie=a=", "a://b:c", "Bearer ", "ghp_", "eyJ", "AIza-", `\`, "1;mAKIA",
		"-----BEGIN PRIVATE KEY-----", "Authorization: ",
	} {
		start := time.Now()
		redact.New().Text(strings.Repeat(unit, 1<<19/len(unit)))
		if took := time.Since(start); took > 5*time.Second {
			t.Errorf("repeating %q took %v", unit, took)
		}
	}
}

func BenchmarkText(b *testing.B) {
	log := strings.Repeat(`2026-03-02T10:30:01Z INFO request method=GET path=/api/items?page=2 status=200 duration_ms=12
  VITE v6.0.1  ready in 312 ms, Local: http://localhost:5173/
{"level":"debug","msg":"Build finished","request_id":"4f9c2b1e-77aa","bytes":18234}
    at Object.handle (/srv/app/node_modules/router/lib/layer.js:95:5)
`, 200)
	s := redact.New("an-exact-value")
	b.SetBytes(int64(len(log)))
	b.ReportAllocs()
	for b.Loop() {
		if s.Text(log) != log {
			b.Fatal("ordinary text changed")
		}
	}
}
