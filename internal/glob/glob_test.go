package glob

import (
	"strings"
	"testing"
)

func TestAPatternMatchesAPathOrItsFolder(t *testing.T) {
	globs := Set{"api", "go.*", "docs/*", "**/*_test.go"}
	for path, want := range map[string]bool{"api/v1/a.go": true, "go.mod": true, "sub/go.mod": false, "docs/a/b": false, "a_test.go": true, "apis": false} {
		if globs.Match(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestAnIndexMatchesWhatItsSetDoes(t *testing.T) {
	for _, pattern := range []string{
		"**/{go.sum,bun.lockb}", "**/*.lock", "**/requirements*.txt", "**/requirements/*.txt", "**/build.gradle*",
		"**/{jest,vite}.{config,setup}.*", "**/.{mocharc,eslintrc}*", "**/.cargo/config*", "**/{vendor,dist}/**", "**",
	} {
		matched := 0
		for _, plain := range expandBraces(pattern) {
			for _, filler := range []string{"", "x"} {
				path := strings.Trim(strings.NewReplacer("**", filler, "*", filler).Replace(plain), "/")
				for _, path := range []string{path, path + "/inner", "x" + path} {
					want := Set{pattern}.Match(path)
					if NewIndex(pattern).Match(path) != want {
						t.Errorf("%s on %s: want %v", pattern, path, want)
					}
					if want {
						matched++
					}
				}
			}
		}
		if matched == 0 {
			t.Errorf("%s was never matched", pattern)
		}
	}
}

func TestChoicesAreCountedThroughNestedBraces(t *testing.T) {
	for pattern, want := range map[string]bool{
		strings.Repeat("{a,b}", 9):                                  false,
		strings.Repeat("{a,b}", 10):                                 true,
		strings.Repeat("{{},,,,,,}", 4):                             true,
		"{" + strings.Repeat("p/*.{go,md},", 100) + "q}":            false,
		strings.Repeat(`\{a,b\}`, 20) + strings.Repeat("[{,}]", 20): false,
	} {
		if HasTooManyChoices(pattern) != want {
			t.Errorf("%s: want %v", pattern, want)
		}
	}
}
