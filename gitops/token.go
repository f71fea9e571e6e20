package gitops

import "encoding/base64"

// tokenHelper has git answer a request for a login at an address, and at no other, with a call's token.
func tokenHelper(address string) setting {
	return setting{"credential." + address + ".helper", `!f() { printf 'username=x-access-token\npassword=%s\n' "$` + tokenVariable + `"; }; f`}
}

// tokenHeader has git send a token with its first request. A helper is asked only after a 401, so a public
// repository would be fetched anonymously, under a far lower rate limit. Git would send the header on to
// wherever it is redirected, so it follows no redirect.
func tokenHeader(address, token string) []setting {
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	return []setting{{"http." + address + ".extraHeader", "Authorization: Basic " + login}, {"http.followRedirects", "false"}}
}

// stallSettings end a transfer that has stood still for a minute.
var stallSettings = []setting{{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "60"}}
