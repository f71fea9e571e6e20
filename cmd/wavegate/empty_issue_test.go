package main

import (
	"strings"
	"testing"
)

func TestAnEmptyIssueFileIsRefused(t *testing.T) {
	c := newPlanUser(t, "", "1 2")
	for _, content := range []string{"", " \n\t\r\n", "\ufeff", "\xff\xfe\r\x00\n\x00"} {
		c.save("2.md", content)
		for _, command := range []string{"criteria DIR/2.md", "review main --issue DIR/2.md", "wave lock DIR/plan.yml"} {
			c.expect(2, strings.ReplaceAll(command, "DIR", c.dir), "2.md: the issue is empty")
		}
	}
	c.save("2.md", "The logo is blurry.\n")
	c.expect(0, "criteria "+c.dir+"/2.md", "no criteria")
	c.lock()
	c.save("2.md", "")
	c.expect(2, "relock 2", "2.md: the issue is empty")
}
