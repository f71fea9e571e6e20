package pages

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/tasks"
	"wavegate/review"
)

// Links returns the row's issues and pull request on GitHub.
func (r *row) Links() (links []link) {
	add := func(title, kind string, number int) {
		if number != 0 && r.Repo.web != "" {
			links = append(links, link{fmt.Sprint(title, " #", number), fmt.Sprint(r.Repo.web, "/", kind, "/", number)})
		}
	}
	if pub := r.publication; pub != nil {
		for _, issue := range pub.Issues {
			add("issue", "issues", issue)
		}
		add("pull request", "pull", cmp.Or(pub.Target.Pull, pub.Pull))
	} else if issue := cmp.Or(r.History.Locked(), &loop.Issue{}); issue.Title != "" { // a task's file has no title
		add("issue", "issues", tasks.Number(issue.ForReview().Number))
	}
	return links
}

// place is a file and a line. Address is where GitHub shows it, and may be empty.
type place struct{ Text, Address string }

// Place links to a line of the record's commit, unless that may never have been pushed.
func (p reviewPage) Place(path string, line int) place {
	at := place{Text: review.Finding{Path: path, Line: line}.Place()}
	if r := p.Row; path != "" && r.Repo.web != "" && (r.publication != nil || !r.listed.Source.IsLocal()) {
		at.Address = r.Repo.web + "/blob/" + string(p.Record.Head) + "/" + strings.ReplaceAll(url.PathEscape(path), "%2F", "/")
		if line > 0 {
			at.Address += fmt.Sprint("#L", line)
		}
	}
	return at
}
