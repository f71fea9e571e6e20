package review

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/review/internal/policy"
)

// Summary says what a change is, for somebody who hasn't read it.
type Summary struct {
	Subject string `json:"subject"` // of the branch's first commit
	Added   int    `json:"linesAdded"`
	Removed int    `json:"linesRemoved"`
	// Touches holds any of behaviour, interfaces, commands, docs, tests and configuration.
	Touches []string `json:"touches"`
}

var (
	interfaceFiles = policy.Globs{"**/*.{proto,graphql,thrift,sql,prisma,pyi,h,hpp,d.ts,schema.json}", "**/{openapi,swagger}*.{json,yml,yaml}"}
	commandFiles   = policy.Globs{"**/{cmd,cli,bin,scripts,commands}/**", "**/{cli,__main__}.*"}
	// exportedName is a declaration that other packages can use, in Go, JavaScript, Rust, Java or Python.
	exportedName = lazy.Regexp(`^(func (\([^)]*\) )?[A-Z]|(type|var|const) [A-Z]|export |module\.exports|\s*pub |\s*public |(async )?(def|class) [A-Za-z])`)
)

func (f *facts) summarize() *Summary {
	s := &Summary{Touches: []string{}}
	for _, commit := range f.commits { // newest first
		if len(commit.Parents) == 1 {
			s.Subject, _, _ = strings.Cut(strings.TrimSpace(commit.Message), "\n")
		}
	}
	for _, file := range f.diff.files {
		s.Added, s.Removed = s.Added+len(file.added()), s.Removed+len(file.removed())
	}
	touches := func(name string, test func(*file) bool) {
		if f.diff.has(test) {
			s.Touches = append(s.Touches, name)
		}
	}
	touches("behaviour", func(c *file) bool { return c.isSource || (!c.isTest && f.policy.UserFacing.Match(c.Path)) })
	touches("interfaces", func(c *file) bool {
		declares := c.isSource && slices.ContainsFunc(slices.Concat(c.added(), c.removed()), exportedName.MatchString)
		return declares || (!c.isTest && (interfaceFiles.Match(c.Path) || slices.ContainsFunc(c.Paths(), f.policy.PublicAPI.Match)))
	})
	touches("commands", func(c *file) bool {
		return c.isRunner || (c.isSource && (commandFiles.Match(c.Path) || strings.HasPrefix(c.after, "#!")))
	})
	touches("docs", func(c *file) bool { return !c.isTest && policy.IsDocs(c.Path) })
	touches("tests", func(c *file) bool { return c.isTest })
	touches("configuration", func(c *file) bool { return !c.isTest && policy.IsDocsOrConfig(c.Path) && !policy.IsDocs(c.Path) })
	return s
}
