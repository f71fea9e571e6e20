package kinds

import (
	"slices"
	"strings"
	"testing"
)

func read(text string) []Part { return Read(strings.ReplaceAll(text, "´", "`"), "") }

func kindsOf(parts []Part) string {
	var all []string
	for _, p := range parts {
		all = append(all, string(p.Kind))
	}
	return strings.Join(slices.Compact(all), " ")
}

func TestKinds(t *testing.T) {
	for want, criteria := range map[string]string{
		"behaviour": `An expired code is refused
			A refund is signed off by a manager
			Orders over 500 are approved by the finance team
			Validated by the schema
			A comment is reviewed by a maintainer
			The build embeds the version
			The build breaks
			Tests pass for expired codes
			Failed tests are listed in the summary
			´billing order.json --csv´ succeeds
			´--legacy´ is no longer accepted
			´--help´ documents ´--csv´
			´tool docs´ lists every verb
			The generated docs list every verb
			The changelog is updated automatically
			The docs page loads in a second
			´out.txt´ contains the totals
			The ´X-Powered-By´ header is removed
			´utm_source´ is removed from links
			´session.json´ is removed on exit
			´out.json´ is created
			´/api/users´ exists
			Trailing slashes are removed
			´normalize´ does not change its input
			A renewal adds 14 days even if the loan is still open
			Fix the crash that still happens on Windows
			When the export ends, the README is updated
			Given a cart, when I pay, then no new dependencies are added
			The resolver adds no dependencies to the lockfile
			The code SAVE10 takes 10% off the subtotal, before tax
			Document titles are trimmed
			Mention that the file is missing in the error
			Uploads are retried as described in the README
			Loans that are still open get a fee
			No new dependencies (the parser handles dates itself and rejects bad ones)
			Don't add a circular dependency
			The linter skips vendored files, tests and docs
			Test names are escaped in the report
			Ein abgelaufener Code wird abgelehnt`,
		"preserved": `Without the option, output is 32 columns as today
			Existing tests still pass
			All tests pass.
			No regressions
			No existing tests break
			Existing tests pass (´npm test´)
			Bad input is still rejected
			Malformed spans, such as ´-2d´ or ´1.5d´, are still refused
			Other currencies are formatted as before
			Totals without a code don't change
			When no code is given, the total is still 100
			No change in behaviour
			Behaviour stays as it is
			When no discount applies, the result remains the same
			When the cache is off, behaviour stays as it is
			Existing functionality is unchanged
			Backwards compatible
			A key that appears once is still a plain string
			The status code and ´Retry-After´ stay as they are
			Conflicts are still reported, with exit status 1
			A plain ´0´, as in ´0.1.0´, is still valid
			´parse´ is unchanged`,
		"command": `´npm run lint´ passes
			´go test ./...´ and ´go vet ./...´ pass
			´make check´ exits with 0
			´pytest´ is green
			´./scripts/check.sh´ succeeds
			Lint passes (´ruff check .´)
			CI is green
			The project builds
			No new lint warnings
			No type errors`,
		"tests": `Unit tests are added
			Unit tests cover the parser
			Tests cover the FR and GB tax rates
			Add a regression test for empty carts
			**AC 3:** A test verifies that expired codes are refused
			The parser has unit tests
			Covered by tests
			There is a test that a card due today is included
			There is a test for the order: new cards first, then the overdue
			New tests pass
			Tests are added and pass
			Unit and integration tests added`,
		"docs": `The README documents ´--csv´
			README is updated
			README and CHANGELOG updated
			The README documents ´--csv´ and ´--json´
			The README describes the fields of an order and their defaults
			The README explains what it does and how it fails
			´docs/api.md´ lists the error codes
			[The guide](docs/guide.md) mentions retries
			The flag is documented
			The rate limit and the timeout are documented
			The rate limit, the delay, and the timeout are documented
			´--csv´ and ´--json´ are documented in the README
			Update the docs if needed
			Add a changelog entry
			The Options section of the README lists ´--csv´
			The README no longer mentions ´--legacy´
			´split_evenly´ has a docstring
			Changelog entry
			There is a CHANGELOG entry for expired codes
			The README explains that expired codes are refused automatically
			Expired codes are explained in README.md with an example
			The README's usage section explains the retry limit
			The README documents the expired code error and the retry limit
			The README shows how to install it and uses the short command
			The removal is noted in CHANGELOG.md, with the replacement
			Documented in the Patterns table
			´-n´ is in the README's options table
			The method has a rustdoc example
			Add a short usage example showing a call and its output
			Mention that underlined headings are not supported
			docs: explain retries`,
		"structure": `´Cache::size´ is gone, together with its helpers
			´render_legacy´ is removed
			´render_legacy´ and its test are removed
			Delete the unused ´old/´ folder
			´x.yml´ exists
			´Line´ lives in ´billing/line.py´
			´total´ is renamed to ´sum´
			´total´ is renamed to ´sum´ and all callers are updated
			´Line´ and its methods live in ´line.py´
			Remove ´toHtml´ from the source and the public exports
			No references to oldParser remain`,
		"constraint": `No new dependencies
			No new runtime dependencies are added
			The change doesn't introduce any new third-party dependencies
			Don't add an argument-parsing dependency
			The crate stays dependency-free (so no ´humantime´)
			Standard library only
			No gem is added
			No new crate is needed
			No new dependencies (please don't pull in a parser)
			The package's public exports are unchanged
			No new exported names
			The public API is unchanged
			´api/´ is untouched
			No changes to go.mod
			Only ´cart/´ and ´web/´ are changed
			No production code is changed`,
		"manual": `Signed off by the design team
			Peer reviewed
			Code review completed
			The PR is approved by two maintainers
			Looks right on a phone
			Tested manually in Safari
			Verified on staging
			QA sign-off
			Deployed to production`,
		"behaviour docs": `´--csv´ prints CSV and is documented in the README
			Retries back off and are documented
			The README explains it, and the server enforces it
			The README documents ´--csv´ and the flag works
			The README documents the limit and the server throttles requests
			Refunds cost nothing, and the README explains the policy
			Refunds cost nothing and the README explains the policy
			Refunds cost nothing and the policy is documented
			Refunds cost nothing, and both flags are documented
			An expired code is refused (and documented in the README)
			If a code has expired, it is refused. The README says so.
			When a code has expired, it is refused and the README says so
			Expired codes are refused and documented
			The README lists the codes; expired ones fail
			The README lists the codes. Expired ones fail
			README is updated and expired codes are refused`,
		"behaviour tests":      "Expired codes are refused, with tests\nFix the crash and add a regression test\nTests cover it, and the server retries",
		"behaviour preserved":  "Expired codes are refused and valid ones still work",
		"behaviour constraint": "Dates are parsed without new dependencies\nDates round down, no new dependencies",
		"behaviour manual":     "Totals are shown in bold, and signed off by the design team",
		"tests docs":           "Tests and docs are updated\nTests and README updated to match\nAdd tests and documentation",
		"command preserved":    "Lint and tests pass",
		"preserved constraint": "Existing tests pass unchanged",
	} {
		for criterion := range strings.Lines(criteria) {
			if got := kindsOf(read(strings.TrimSpace(criterion))); got != want {
				t.Errorf("%s: want %s, got %s", strings.TrimSpace(criterion), want, got)
			}
		}
	}
}

func TestWhatAPartAsksFor(t *testing.T) {
	for criterion, want := range map[string]Part{
		"The README documents ´--csv´":                         {Form: DocumentSays, Topic: "`--csv`", Names: []string{"README"}},
		"The docs are updated to reflect the change":           {Form: DocumentSays},
		"Release notes or ´docs/a.md´ mention retries":         {Form: DocumentSays, Topic: "retries", Names: []string{"CHANGELOG", "docs/a.md"}},
		"´--legacy´ is removed from the README":                {Form: DocumentOmits, Topic: "`--legacy`", Names: []string{"README"}},
		"´sync´ is no longer mentioned in the README":          {Form: DocumentOmits, Topic: "`sync`", Names: []string{"README"}},
		"Update the docs (if applicable)":                      {Form: DocumentSays, Optional: true},
		"Tests cover the FR and GB tax rates":                  {Topic: "the FR and GB tax rates"},
		"Tests are added for the new behaviour":                {},
		"Invalid input is still rejected":                      {Topic: "Invalid input is  rejected"},
		"´a´ and ´b´ are removed from ´lib/old.js´":            {Form: Removed, Names: []string{"a", "b"}, Place: "lib/old.js"},
		"Move ´Line´ to billing/line.py":                       {Form: LivesIn, Names: []string{"Line"}, Place: "billing/line.py"},
		"´npm run lint && npm test´ passes":                    {Form: CommandPasses, Names: []string{"npm run lint && npm test"}},
		"No new lint or type errors":                           {Form: NoNewComplaint, Names: []string{CheckLint, CheckTypes}},
		"No changes outside \"cart/**\"":                       {Form: OnlyTouched, Names: []string{"cart/**"}},
		"Existing callers of ´Calc(a)´ compile unchanged":      {Form: OldCallersWork, Topic: "Calc(a)"},
		"The signature of ´Calc´ is unchanged":                 {Form: SameExports, Names: []string{"Calc"}},
		"´a.md´ says that new and old dates must not be mixed": {Form: DocumentSays, Topic: "that new and old dates must not be mixed", Names: []string{"a.md"}},
		"The existing tests and golden files are untouched":    {Form: OldTestsUntouched},
		"All tests pass":                                       {Form: AllTestsPass},
		"All existing tests continue to pass":                  {Form: OldTestsPass},
		"Must not add any new production npm dependency":       {Form: NoNewRuntimeDependency},
	} {
		got := read(criterion)[0]
		if got.Form != want.Form || got.Topic != want.Topic || !slices.Equal(got.Names, want.Names) || got.Place != want.Place || got.Optional != want.Optional {
			t.Errorf("%s: want %+v, got %+v", criterion, want, got)
		}
	}
}

func TestTheSecondReadingOfABehaviour(t *testing.T) {
	for want, criteria := range map[string]string{
		"": `An expired code is refused
			Failed tests are listed in the summary
			The changelog is updated automatically
			Uploads are retried as described in the README
			The resolver adds no dependencies to the lockfile
			The parser extracts the host
			The docs page loads in a second
			Document titles are trimmed
			Passing ´exact=True´ gives the old behaviour
			´password´ is not exported
			´users.json´ is no longer exported
			The cursor stays in place after an undo
			The function returns a single row
			´normalize´ returns a clean name unchanged
			Totals are rounded down, not up as before
			When the export ends, the README is updated`,
		"docs": `Mentioned under Syntax in the README
			A short paragraph on retries goes into the README
			´eval´ comes with a runnable example
			The changelog marks this as breaking
			Mention it in the Input section
			The README stops mentioning it
			No docs refer to it, apart from a changelog note`,
		"tests": `A CLI test checks the message and exit status for bad input
			A test in ´toc.test.js´ fails if the default depth changes
			Both paths are exercised by the test suite`,
		"constraint":           "No code changes\nNo code changes please\nNo third-party modules\nNo new crates (we don't need clap for one flag)\nPlease stick to the stdlib\n´db/schema.go´ stays exactly as it is",
		"preserved constraint": "´cargo test´ passes with no test changes",
		"preserved":            "´relver´ behaves as before, both from a checkout and once installed\n´match´ does what ´lookup´ did\nText stays the default\nSame results in the same order",
		"structure":            "The points for a win are named constants\n´package.json´ declares ´engines.node´\n´Slot´ moves to ´slot.py´, and its tests to ´test_slot.py´",
		"behaviour docs":       "Expired codes are refused; a note on that goes into the README",
	} {
		for criterion := range strings.Lines(criteria) {
			if got := read(strings.TrimSpace(criterion))[0]; got.Kind != Behaviour || kindsOf(got.Otherwise) != want {
				t.Errorf("%s: want %q, got %s and then %q", strings.TrimSpace(criterion), want, got.Kind, kindsOf(got.Otherwise))
			}
		}
	}
	if got := Read("No third-party modules", Behaviour)[0]; got.Otherwise != nil {
		t.Errorf("a marked behaviour is read again: %+v", got)
	}
}

func TestAMarkerOverridesTheReading(t *testing.T) {
	if got := Read("The README documents it", Behaviour); kindsOf(got) != "behaviour" || !got[0].Marked {
		t.Errorf("got %+v", got)
	}
	if got := Read("Newcomers learn of retries from the README", Docs); len(got) != 1 || got[0].Form != DocumentSays || got[0].Names[0] != "README" {
		t.Errorf("got %+v", got)
	}
	if got := Read("`./bench --quick` stays green", Command); got[0].Form != CommandPasses || got[0].Names[0] != "./bench --quick" {
		t.Errorf("got %+v", got)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"`a` and §9 are removed", "README, ¶ and `b c` updated, with tests", "When a, b is still c; d", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, criterion string) {
		parts := Read(criterion, "")
		if len(parts) == 0 || slices.ContainsFunc(parts[1:], func(p Part) bool { return p.Kind == Behaviour }) {
			t.Fatalf("%q has the parts %+v", criterion, parts)
		}
	})
}
