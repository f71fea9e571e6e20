package rules

import "testing"

func TestWhichCriteriaAreAboutDocuments(t *testing.T) {
	for criterion, prose := range map[string]bool{
		"The README explains how to configure retries":                    true,
		"`docs/api.md` describes the new flag":                            true,
		"CHANGELOG has an entry":                                          true,
		"The new option is documented":                                    true,
		"The limit is mentioned in the user guide.":                       true,
		"The README explains it, and the server enforces it":              false,
		"The README documents the limit and uploads over it are rejected": false,
		"The README explains the limit, the server enforces it":           false,
		"`wavegate docs` lists every verb":                                false,
		"The README says so and the limit is 5":                           false,
		"The error message says which file is missing":                    false,
		"The docs command lists every topic":                              false,
		"Uploads are retried as the README describes":                     false,
		"Retries work and are documented":                                 false,
		"The generated README lists every package":                        false,
		"Running export writes out.txt, which lists all the rows":         false,
	} {
		if IsAboutDocuments(criterion) != prose {
			t.Errorf("%q: want %v", criterion, prose)
		}
	}
}
