package local

import (
	"testing"

	"wavegate/app/internal/loop"
)

func TestWhichEmptyIssuesMayBeLocked(t *testing.T) {
	file, onGitHub := loop.Issue{Text: loop.Text{Source: "/1.md"}}, loop.Issue{Text: loop.Text{Source: "#1"}, Title: "Blurry logo"}
	if refuseEmpty(file, nil) == nil {
		t.Error("an empty file may be locked")
	}
	if err := refuseEmpty(onGitHub, nil); err != nil {
		t.Errorf("an issue that is only a title: %v", err)
	}
	if err := refuseEmpty(file, &file); err != nil {
		t.Errorf("an issue that was locked empty: %v", err)
	}
}
