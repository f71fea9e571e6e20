package server

import (
	"encoding/json"
	"testing"

	"github.com/riverqueue/river"

	"wavegate/app/internal/ledger"
)

// A queued job survives an upgrade, so what is stored of it must not follow a name in the code.
func TestJobsKeepTheirStoredForm(t *testing.T) {
	for _, tc := range []struct {
		job  river.JobArgs
		want string
	}{
		{
			reconcileJob{Target: ledger.Target{Repo: 1, Branch: "b"}, Head: "a", Afresh: true},
			`look {"Target":{"Repo":1,"Branch":"b"},"Head":"a","Afresh":true}`,
		},
		{resyncJob{Repo: 1, All: true}, `reconcile {"Repo":1,"All":true}`},
		{adviceJob{Repo: 1, Foreseen: true}, `advice {"Repo":1,"Foreseen":true}`},
		{foresightJob{Repo: 1}, `foresight {"Repo":1}`},
		{catchUpJob{}, `catch-up {}`},
		{tidyJob{Whole: true}, `tidy {"Whole":true}`},
	} {
		args, err := json.Marshal(tc.job)
		if got := tc.job.Kind() + " " + string(args); err != nil || got != tc.want {
			t.Errorf("got %s, %v; want %s", got, err, tc.want)
		}
	}
}
