package gitops

// tokenHelper has git answer a request for a login at an address, and at no other, with a call's token.
func tokenHelper(address string) setting {
	return setting{"credential." + address + ".helper", `!f() { printf 'username=x-access-token\npassword=%s\n' "$` + tokenVariable + `"; }; f`}
}

// stallSettings end a transfer that has stood still for a minute.
var stallSettings = []setting{{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "60"}}
