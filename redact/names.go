package redact

import "strings"

// CredentialKey reports whether any word of key names a credential. It is the
// strict screen for input: db_password_file is one; tokenizer and key are not.
func CredentialKey(key string) bool {
	for key != "" {
		if classify(key) != ordinary {
			return true
		}
		key, _ = cutLastWord(key)
	}
	return false
}

// SecretName reports whether a JSON key or a variable of this name holds a
// secret as its value: clientSecret does; secret_scanning and PWD do not.
func SecretName(key string) bool {
	return secretKind(key) != ordinary
}

// A kind is what the end of a name says about its value.
type kind int

const (
	ordinary kind = iota
	password      // may be any word at all
	token         // is made by a machine
	cookie        // is a list of name=value
)

func secretKind(key string) kind {
	k := classify(key)
	if k == ordinary {
		return variableKind(key)
	}
	rest, _ := cutLastWord(key)
	if _, word := cutLastWord(rest); oneOf(word, "page", "next", "continuation", "pagination", "cancellation", "has", "is") {
		return ordinary
	}
	return k
}

// classify judges key by its last word or two.
func classify(key string) kind {
	rest, word := cutLastWord(key)
	if len(word) < 3 {
		return ordinary
	}
	// Most words are dismissed by their last letter alone.
	switch word[len(word)-1] | 0x20 {
	case 'd':
		if endsWith(word, "password", "passwd") || oneOf(word, "pwd") && qualified(rest) {
			return password
		}
	case 'e':
		if endsWith(word, "passphrase") {
			return password
		}
		if oneOf(word, "cookie") {
			return cookie
		}
	case 'n':
		if endsWith(word, "token") || oneOf(word, "authorization") {
			return token
		}
	case 't':
		if endsWith(word, "secret") {
			return token
		}
	case 'l', 's':
		if oneOf(word, "credential", "credentials") {
			return token
		}
	case 'y':
		if endsWith(word, "key") && secretKey(rest, word[:len(word)-len("key")]) {
			return token
		}
	}
	return ordinary
}

// secretKey reports whether the word before "key" makes it a secret one. That
// word is either joined to it, as in APIKEY, or the last of rest.
func secretKey(rest, joined string) bool {
	if joined == "" {
		_, joined = cutLastWord(rest)
	}
	return oneOf(joined, "api", "private", "secret", "access", "signing", "encryption", "master", "auth", "account")
}

// qualified tells MYSQL_PWD from the shell's own variables.
func qualified(rest string) bool {
	_, word := cutLastWord(rest)
	return word != "" && !oneOf(word, "old", "init")
}

// variableKind knows the endings that mean a secret in an environment variable
// alone: STRIPE_KEY and SMTP_PASS hold one, where sortKey and firstPass do not.
func variableKind(key string) kind {
	if !isUpper(at(key, len(key)-1)) || has(key, isLower) {
		return ordinary
	}
	if strings.HasSuffix(key, "SECRET_KEY_BASE") {
		return token
	}
	rest, word := cutLastWord(key)
	_, before := cutLastWord(rest)
	switch {
	case before == "":
		return ordinary
	case word == "PASS" && !oneOf(before, "first", "second", "single", "multi", "render", "test", "tests"):
		return password
	case word == "KEY" && !oneOf(before, "public", "publishable", "site", "primary", "foreign", "unique", "sort",
		"partition", "hash", "range", "cache", "storage", "routing", "idempotency", "object", "project", "query", "duplicate"):
		return token
	}
	return ordinary
}

// cutLastWord splits off the last run of letters, or the last hump of a
// camel-case name. Digits and punctuation only separate words.
func cutLastWord(key string) (rest, word string) {
	end := skipBack(key, len(key), func(c byte) bool { return !isLetter(c) })
	start := skipBack(key, end, isLower)
	switch {
	case start == end:
		start = skipBack(key, end, isUpper)
	case isUpper(at(key, start-1)):
		start--
	}
	return key[:start], key[start:end]
}

func oneOf(word string, choices ...string) bool {
	for _, choice := range choices {
		if len(word) == len(choice) && strings.EqualFold(word, choice) {
			return true
		}
	}
	return false
}

func endsWith(word string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if hasSuffixFold(word, suffix) {
			return true
		}
	}
	return false
}
