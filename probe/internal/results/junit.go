package results

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// element is any element of a report. Runners disagree on what may hold what.
type element struct {
	XMLName   xml.Name
	Name      string    `xml:"name,attr"`
	Classname string    `xml:"classname,attr"`
	File      string    `xml:"file,attr"`
	Line      string    `xml:"line,attr"`
	Type      string    `xml:"type,attr"`
	Message   string    `xml:"message,attr"`
	Text      string    `xml:",chardata"`
	Children  []element `xml:",any"`
}

// junitCase is a testcase element, as read.
type junitCase struct {
	Test
	failure Failure
	retried bool // it failed, and the last case of its name in its suite passed
}

// ReadJUnit takes the tests from JUnit XML reports. The command's output only says why a run failed
// where no test did, and whether it stopped early.
func ReadJUnit(reports [][]byte, output, root string, exitCode int) (Results, error) {
	var cases []junitCase
	for _, report := range reports {
		elements, err := parseXML(report)
		if err != nil {
			return Results{}, fmt.Errorf("not JUnit XML: %w", err)
		}
		cases = junitSuite{root: root}.appendCases(cases, elements)
	}
	if len(reports) == 0 && exitCode == 0 {
		return Results{}, errors.New("the command wrote no results file")
	}
	r := Results{Readable: len(reports) > 0}
	// If the run failed and only retried tests explain it, they were no retries but namesakes.
	forgive := exitCode == 0 || slices.ContainsFunc(cases, func(c junitCase) bool { return c.Status == Failed && !c.retried })
	for _, c := range cases {
		if c.retried && forgive {
			continue
		}
		if c.failure.Kind != BuildError {
			r.add(c.Test)
		}
		if c.Status == Failed {
			r.Failures = append(r.Failures, c.failure)
		}
	}
	r.StoppedEarly = len(r.Failures) > 0 && (Read(output, root, exitCode, "").StoppedEarly || mavenSkipsModule.MatchString(output))
	r.explain(clean(output, root), exitCode)
	return r, nil
}

// mavenSkipsModule matches the line for a module that wasn't built, since one that it needs had failed.
var mavenSkipsModule = lazy.Regexp(`(?m)^\[INFO\] .* SKIPPED\r?$`)

// parseXML returns a report's outermost elements. Reports that were joined have several.
func parseXML(report []byte) (elements []element, err error) {
	decoder := xml.NewDecoder(bytes.NewReader(report))
	converted := false
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if converted { // by an earlier declaration
			return input, nil
		}
		converted = true
		return charset.NewReaderLabel(label, input)
	}
	for {
		var e element
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return elements, nil
		} else if err != nil {
			return nil, err
		}
		elements = append(elements, e)
	}
}

// junitSuite is what the elements around a testcase say of it.
type junitSuite struct{ root, name, nesting, file string }

func (s junitSuite) appendCases(cases []junitCase, elements []element) []junitCase {
	failures, last := map[string][]int{}, map[string]Status{} // by ID, of this suite's own cases
	for _, e := range elements {
		switch e.XMLName.Local {
		case "testsuite":
			inner := junitSuite{s.root, bounded(e.Name), bounded(nested(s.nesting, e.Name)), bounded(cmp.Or(e.File, s.file))}
			cases = inner.appendCases(cases, e.Children)
		case "testcase":
			c := s.read(e)
			if c.Status != Failed && scriptName.MatchString(e.Name) {
				continue
			}
			// Node lists no retries, and puts the tests of all files side by side.
			if last[c.ID()] = c.Status; c.Status == Failed && e.Classname != nodeClassname {
				failures[c.ID()] = append(failures[c.ID()], len(cases))
			}
			cases = append(cases, c)
		default:
			cases = s.appendCases(cases, e.Children)
		}
	}
	for id, indexes := range failures {
		for _, i := range indexes {
			cases[i].retried = last[id] == Passed
		}
	}
	return cases
}

// javaMethod matches a method with the types of its parameters, and perhaps the number of a case.
var javaMethod = lazy.Regexp(`^([\pL\w$]+)[({][\w\[\], ]*[)}](\[\d+\].*)?$`)

// nodeClassname is the class that Node gives every test.
const nodeClassname = "test"

func (s junitSuite) read(e element) junitCase {
	file := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(e.File, s.file), s.root+"/"), "./")
	c := junitCase{Test: Test{Suite: cmp.Or(file, e.Classname, s.name), Name: e.Name, Status: Passed}}
	if e.Classname == nodeClassname {
		c.Suite, c.Name = file, nested(s.nesting, e.Name)
	} else if file != "" && e.Classname != file && !strings.Contains(e.Name, e.Classname) {
		c.Name = nested(e.Classname, e.Name)
	} else if m := javaMethod.FindStringSubmatch(e.Name); m != nil && lang.ClassFile(e.Classname) != "" {
		c.Name = m[1] + m[2]
	}
	for _, child := range e.Children {
		switch kind := child.XMLName.Local; {
		case kind == "skipped" && child.Type == "todo": // whose failure is expected
			c.Status = Skipped
			return c
		case kind == "skipped" && c.Status == Passed:
			c.Status = Skipped
		case (kind == "failure" || kind == "error") && c.Status != Failed:
			c.Status, c.failure = Failed, s.failure(c.Test, file, e, child)
		}
	}
	return c
}

func (s junitSuite) failure(test Test, file string, testcase, cause element) Failure {
	message, text := clean(cause.Message, s.root), clean(cause.Text, s.root)
	details := slices.Concat(message, text)
	if scriptName.MatchString(testcase.Name) || cause.Message == "collection failure" {
		return loadFailure(testcase.Name, details)
	}
	likelyFile := testcase.Classname
	if likelyFile == nodeClassname {
		likelyFile = outermostFile(text)
	} else if !scriptName.MatchString(likelyFile) {
		likelyFile, _, _ = strings.Cut(likelyFile[strings.LastIndex(likelyFile, ".")+1:], "$")
		likelyFile += ".java"
	}
	failure := testFailure(test, cmp.Or(file, likelyFile), details)
	if file == "" && failure.Path == likelyFile { // a Java stack has no folders
		failure.Path = cmp.Or(lang.ClassFile(testcase.Classname), likelyFile)
	}
	failure.Message = cmp.Or(opening(message), failure.Message, opening(text))
	if failure.Path == "" && file != "" {
		failure.Path, failure.Line = file, words.Number(testcase.Line)
	}
	return failure
}
