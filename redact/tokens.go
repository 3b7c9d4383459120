package redact

import "strings"

// minBody is the least that any issuer puts after its prefix.
const minBody = 16

// issuers lists tokens that announce themselves. Each prefix ends in an anchor.
var issuers = [...]struct {
	prefix string
	body   func(byte) bool
	length int // the shortest run of body that counts
}{
	{"berth_", isHex, 64},
	{"ghp_", isAlnum, minBody},
	{"gho_", isAlnum, minBody},
	{"ghu_", isAlnum, minBody},
	{"ghs_", isAlnum, minBody},
	{"ghr_", isAlnum, minBody},
	{"github_pat_", isAlnum, minBody},
	{"glpat-", isBase64URL, minBody},
	{"npm_", isAlnum, 36},
	{"hf_", isAlnum, 34},
	{"xoxb-", isBase64URL, minBody},
	{"xoxp-", isBase64URL, minBody},
	{"sk_live_", isAlnum, minBody},
	{"sk_test_", isAlnum, minBody},
	{"rk_live_", isAlnum, minBody},
	{"whsec_", isAlnum, 24},
	{"sk-ant-", isBase64URL, 40},
	{"sk-proj-", isBase64URL, 40},
	{"sk-", isAlnum, 48},
}

// issuedToken finds the token whose prefix ends at i.
func issuedToken(s string, i int) span {
	if !isLower(at(s, i-1)) || !isBase64URL(at(s, i+minBody)) {
		return span{}
	}
	body := i + 1
	for n := range issuers {
		issuer := &issuers[n]
		if issuer.prefix[len(issuer.prefix)-2] == s[i-1] && strings.HasSuffix(s[:body], issuer.prefix) &&
			skip(s, body, issuer.body)-body >= issuer.length {
			return span{body - len(issuer.prefix), skip(s, body, isBase64URL)}
		}
	}
	return span{}
}

// cloudKey finds the AWS access key or Google API key that starts at i.
func cloudKey(s string, i int) span {
	if len(s)-i < 20 || !startsWord(s, i, isAlnum) {
		return span{}
	}
	switch s[i : i+4] {
	case "AKIA", "ASIA":
		if end := skip(s, i, isAlnum); end-i == 20 && !has(s[i:end], isLower) {
			return span{i, end}
		}
	case "AIza":
		if end := skip(clip(s, i, 40), i, isBase64URL); end-i == 39 {
			return span{i, end}
		}
	}
	return span{}
}

// webToken finds the JSON Web Token whose opening "eyJ" ends at i.
func webToken(s string, i int) span {
	start := i - len("ey")
	if !strings.HasSuffix(s[:i], "ey") || !startsWord(s, start, isBase64URL) {
		return span{}
	}
	header := skip(s, start, isBase64URL)
	if !strings.HasPrefix(s[header:], ".eyJ") {
		return span{}
	}
	end := skip(s, header+1, isBase64URL)
	if at(s, end) == '.' {
		end = skip(s, end+1, isBase64URL)
	}
	return span{start, end}
}
