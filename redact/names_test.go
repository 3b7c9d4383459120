package redact_test

import (
	"testing"

	"github.com/berth/berth/redact"
)

func TestNames(t *testing.T) {
	tests := []struct {
		name               string
		credential, secret bool
		keys               []string
	}{
		{"credentials", true, true, []string{
			"Token", "refreshToken", "APIToken", "auth.token", "token2", "x-api-key", "APIKEY", "sshPrivateKey",
			"credentials", "passphrase", "PGPASSWORD", "MYSQL_PWD", "clientSecret", "Set-Cookie", "Authorization",
		}},
		{"about a credential", true, false, []string{
			"db_password_file", "secret_scanning", "tokenType", "nextPageToken", "has_password",
		}},
		{"secret only as a variable", false, true, []string{"STRIPE_KEY", "SMTP_PASS"}},
		{"ordinary", false, false, []string{
			"", "_", "42", "ключ", "tokenizer", "author", "key", "monkey", "secretary", "sortKey", "firstPass",
			"KEY", "PWD", "OLDPWD", "OLD_PWD", "PUBLIC_KEY", "FIRST_PASS", "max_tokens",
		}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			for _, key := range test.keys {
				if got := redact.CredentialKey(key); got != test.credential {
					t.Errorf("CredentialKey(%q) = %v", key, got)
				}
				if got := redact.SecretName(key); got != test.secret {
					t.Errorf("SecretName(%q) = %v", key, got)
				}
			}
		})
	}
}
