package trial

import (
	"fmt"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
)

// This file tells from a failed run what it lacked.

var (
	anyTests = Need{
		Problem: "No test ran, so reviews would approve a branch that breaks the code.",
		Key:     "verify", Mend: "add the command that runs the tests to verify",
	}
	readableResults = Need{
		Problem: "The tests passed, but wavegate can't count them in the output, or tell one failure from another.",
		Key:     "results", Mend: "have the command print TAP or write JUnit XML, and say so in its entry's results",
	}
	docker = Need{
		Problem: "Docker is needed, and the sandbox has none.", Key: "services",
		Mend: "start the servers themselves under services; or leave those tests to your CI, and wait for it with a check entry in verify; " +
			"or, if you trust every branch, set WAVEGATE_SANDBOX=none",
	}
)

// sign is a line of output that shows a need. A "%s" in the Problem stands for the pattern's group.
type sign struct {
	pattern *lazy.Pattern
	Need
}

var (
	dockerSign = sign{lazy.Regexp(`(?i)docker\.sock|docker daemon|docker (?:environment|host|client strategy)|rootless docker|container runtime strategy`), docker}
	// noNetwork matches a name that can't be looked up, or a host that can't be reached.
	noNetwork = lazy.Regexp(`(?i)\bENOTFOUND\b|EAI_AGAIN|ENETUNREACH|network is unreachable|failure in name resolution|could(?:n't| not) resolve host|` +
		`no such host|dial (?:tcp|udp):? lookup|UnknownHostException|--offline was specified|offline mode`)
	unsetVariable = sign{
		lazy.Regexp(`\b([A-Z][A-Z\d]*(?:_[A-Z\d]+)+)\b['"\x60]?:? (?:(?i:env\w* var\w* )?(?:is |was )?(?:not set|not defined|unset|required|missing)|must be set|parameter not set|unbound variable)|` +
			`(?:KeyError:|(?i:(?:missing|required|set the) env\w* var\w*:?)) ['"\x60]?([A-Z][A-Z\d_]+)\b`),
		Need{Problem: "The variable %s isn't set. Commands get none of your own.", Key: "env", Mend: "give it a value under env"},
	}
)

// The signs are in order: one that explains another comes first.
var (
	setupSigns = []sign{
		{lazy.Regexp(`wavegate: setup may not reach "([^"]*)"`), Need{
			Problem: "Setup may not reach %s.", Key: "WAVEGATE_SETUP_HOSTS", Mend: "add it to WAVEGATE_SETUP_HOSTS",
		}},
		{lazy.Regexp(`\bE40[13]\b|\b401 Unauthorized|ENEEDAUTH|ERR_PNPM_FETCH_40[13]|could not read Username`), Need{
			Problem: "A registry wants a login, and setup gets none of yours.", Key: "WAVEGATE_GRANTS_FILE",
			Mend: "on the server, grant this repository a token in WAVEGATE_GRANTS_FILE",
		}},
		dockerSign,
		{noNetwork, Need{
			Problem: "Setup can't reach a host that it downloads from.", Key: "env", Mend: "check this machine's network, or name a mirror under env",
		}},
		unsetVariable,
	}
	verifySigns = []sign{
		dockerSign,
		{noNetwork, Need{
			Problem: "The network is needed, and only setup has it.", Key: "setup",
			Mend: "download what is needed under setup; leave tests that call other hosts to a check entry in verify",
		}},
		{lazy.Regexp(`(?i)ECONNREFUSED|connection refused|could not connect to (?:server|redis)`), Need{
			Problem: "A server is needed, and none of this machine's can be reached from the sandbox.", Key: "services", Mend: "start it under services",
		}},
		unsetVariable,
		{
			lazy.Regexp(`(?:Cannot find (?:module|package)|No module named|Failed to resolve (?:entry for package|import)|cannot load such file --) ['"]?([^'"\s]+)`),
			Need{Problem: "%s can't be loaded.", Key: "setup", Mend: "install or build it under setup"},
		},
	}
)

// needOf says what a failed run lacked.
func needOf(run evidence.Attempt) Need {
	need := causeOf(run)
	need.Output = run.Output
	// What the first failures say tells more than the end of a long output.
	if told := lists.Filter(run.Failures, func(f probe.Failure) bool { return f.Kind == probe.TestFailure && f.Message != "" }); len(told) > 0 {
		const most, longest = 3, 300
		lines := lists.Map(told[:min(len(told), most)], func(f probe.Failure) string { return f.Name + ": " + prose.Clip(f.Message, longest) })
		need.Output = strings.Join(lines, "\n")
	}
	return need
}

func causeOf(run evidence.Attempt) Need {
	service, isService := strings.CutPrefix(run.MissingTool, "the service ")
	switch {
	case isService:
		return Need{Problem: fmt.Sprintf("The service %q never became ready.", service), Key: "services", Mend: "mend its run or its ready command under services"}
	case strings.HasPrefix(run.MissingTool, "docker"):
		return docker
	case run.MissingTool != "":
		return Need{
			Problem: run.MissingTool + " is missing.", Key: "setup",
			Mend: "install it on this machine or under setup; if it is installed, add its folder to WAVEGATE_SANDBOX_PATHS",
		}
	case run.Flooded:
		return Need{Problem: "The output is too long.", Key: "WAVEGATE_LIMIT_OUTPUT", Mend: "make it quieter, or raise WAVEGATE_LIMIT_OUTPUT"}
	case run.Filled:
		return Need{Problem: "Too much is written to the disk.", Key: "WAVEGATE_LIMIT_DISK", Mend: "raise WAVEGATE_LIMIT_DISK"}
	case run.TimedOut:
		return Need{Problem: "The time ran out.", Key: "timeout", Mend: "give the entry a longer timeout, and see that it doesn't watch for changes"}
	case run.Problem != "":
		return Need{Problem: prose.Ended(run.Problem), Key: "results", Mend: "name the report that the command writes in its entry's results"}
	case run.BrokenSetup != "":
		return shownBy(run, setupSigns, Need{Problem: "Setup fails, so no verify command ran.", Key: "setup", Mend: "mend that command under setup"})
	}
	failed := lists.Filter(run.Failures, func(f probe.Failure) bool { return f.Kind == probe.TestFailure })
	if names := lists.Unique(lists.Map(failed, func(f probe.Failure) string { return f.Name })); len(names) > 0 {
		return shownBy(run, verifySigns, Need{
			Problem: "Tests fail: " + prose.Listed(names, 5) + ".",
			Mend:    "if they pass in your CI, copy what it prepares to setup, env or services; until then, reviews count only new failures",
		})
	}
	return shownBy(run, verifySigns, Need{
		Problem: fmt.Sprintf("It fails with exit code %d.", run.ExitCode), Key: "verify",
		Mend: "mend or remove the entry under verify, or copy what your CI prepares to setup, env or services",
	})
}

// shownBy returns the need of the first sign that a run's output has, or else the other one.
func shownBy(run evidence.Attempt, signs []sign, other Need) Need {
	text := strings.Join(append(lists.Map(run.Failures, func(f probe.Failure) string { return f.Message }), run.Output), "\n")
	for _, s := range signs {
		if groups := s.pattern.FindStringSubmatch(text); groups != nil {
			s.Problem = strings.Replace(s.Problem, "%s", strings.Join(groups[1:], ""), 1)
			return s.Need
		}
	}
	return other
}
