package redact_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/berth/berth/redact"
)

func joined(part *rapid.Generator[string], sep string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(part, 0, 24), func(parts []string) string { return strings.Join(parts, sep) })
}

// noise is made of the pieces of shapes, which random bytes would never form.
var noise = joined(rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
	"password=", "token: ", "token", "Cookie: ", "Authorization: ", "Bearer ", "Basic ", "https://", "db://", "tulip", "abc123",
	"ghp_", "eyJa", ".", "-----BEGIN PRIVATE KEY-----", "-----END ", redact.Mask, "\x1b[1m",
	"=", ":", "@", "/", ",", " ", "\n", `"`, "'", `\`, "$", "<", "[", "{",
})), "")

func TestScrubbingIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := redact.New("tulip")
		once := s.Text(noise.Draw(t, "text"))
		if twice := s.Text(once); twice != once {
			t.Fatalf("%q became %q", once, twice)
		}
	})
}

// secretForms are known in any surroundings, with 64 hex digits for the "§".
var secretForms = []string{
	"ghp_§", "glpat-§", "berth_§", "eyJa.eyJb.§", "-----BEGIN PRIVATE KEY-----\n§\n-----END PRIVATE KEY-----",
}

func TestPlantedSecretVanishes(t *testing.T) {
	forms := rapid.SampledFrom(secretForms)
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[0-9a-f]{64}`).Draw(t, "secret")
		before, after := noise.Draw(t, "before"), noise.Draw(t, "after")
		planted := strings.Replace(forms.Draw(t, "form"), "§", secret, 1)
		for _, got := range []string{
			redact.New().Text(before + " " + planted + after),
			redact.New(secret).Text(before + secret + after),
		} {
			if strings.Contains(got, secret) {
				t.Fatalf("the secret shows in %q", got)
			}
		}
	})
}

func TestOrdinaryTextIsUnchanged(t *testing.T) {
	words := joined(rapid.OneOf(
		rapid.SampledFrom([]string{"token", "password", "secret", "basic", "Authorization", "failed", "\n"}),
		rapid.StringMatching(`[0-9a-f]{40}|(port|status|id)=[0-9]{1,5}|http://localhost:[0-9]{4}/[a-z]{0,8}|[a-z]{1,8}\.go:[0-9]{1,3}`),
	), " ")
	rapid.Check(t, func(t *rapid.T) {
		text := words.Draw(t, "text")
		if got := redact.New().Text(text); got != text {
			t.Fatalf("got %q", got)
		}
	})
}

func jsonValue(depth int) *rapid.Generator[any] {
	scalar := rapid.OneOf(noise.AsAny(), rapid.Int().AsAny(), rapid.Bool().AsAny())
	if depth == 0 {
		return scalar
	}
	inner, key := jsonValue(depth-1), rapid.OneOf(noise, rapid.Just("token"))
	return rapid.OneOf(scalar, rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(key, inner, 0, 3).AsAny())
}

func TestJSONStaysValid(t *testing.T) {
	values := jsonValue(3)
	rapid.Check(t, func(t *rapid.T) {
		doc, err := json.Marshal(values.Draw(t, "value"))
		if err != nil {
			t.Fatal(err)
		}
		s := redact.New("tulip")
		got := s.JSON(doc)
		if !json.Valid(got) || bytes.Contains(got, []byte("tulip")) {
			t.Fatalf("JSON(%s) = %s", doc, got)
		}
	})
}
