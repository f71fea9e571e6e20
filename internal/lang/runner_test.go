package lang

import "testing"

func TestAWrongValueIsNotMissingCode(t *testing.T) {
	for line, want := range map[string]bool{
		"AttributeError: 'Cart' object has no attribute 'total'":  true,
		"AttributeError: 'list' object has no attribute 'lower'":  false,
		"AttributeError: 'NoneType' object has no attribute 'id'": false,
		"TypeError: cart.filter is not a function":                true,
		"TypeError: output.startsWith is not a function":          false,
	} {
		if LacksCode(line) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}
