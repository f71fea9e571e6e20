package pages

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func serve(t *testing.T, site http.Handler, method, address, form string) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(t.Context(), method, address, strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response := httptest.NewRecorder()
	site.ServeHTTP(response, request)
	return response
}

func TestRoutes(t *testing.T) {
	l := ledger.InHome(t.TempDir())
	defer l.Close()
	_, err := l.Queue(t.Context(), &river.Config{})
	equal(t, "creating the queue", err, nil)
	equal(t, "saving the repository", l.SaveRepo(t.Context(), forge.RepoRef{ID: 7, Owner: "acme", Name: "shop"}), nil)
	equal(t, "saving the row", l.SavePublication(t.Context(), "github:7", &ledger.Publication{
		Row: "1", Target: ledger.Target{Repo: 7, Branch: "wave/1"}, Head: "a",
		Conclusion: forge.ActionRequired, Title: "Stuck <b>here</b>",
	}), nil)
	var reruns []string
	config := Config{Ledger: l, Log: slog.New(slog.DiscardHandler)}
	config.Rerun = func(_ context.Context, target ledger.Target, by string) error {
		reruns = append(reruns, target.Branch+" by "+by)
		return nil
	}
	const root = "http://localhost"
	local := Local(config)
	served := Served(config, root, forge.SignIn{ClientID: "id", ClientSecret: "secret"})
	overview := serve(t, local, "GET", root+"/", "").Body.String()
	token := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(overview)[1]

	for _, tc := range []struct {
		name                  string
		site                  http.Handler
		method, address, form string
		status                int
		text                  string
	}{
		{"overview", local, "GET", root + "/", "", 200, "acme/shop"},
		{"row", local, "GET", root + "/repos/7/rows/1", "", 200, "Stuck &lt;b&gt;here&lt;/b&gt;"},
		{"wave", local, "GET", root + "/repos/7/waves/-", "", 200, "Rows in no wave"},
		{"unknown row", local, "GET", root + "/repos/7/rows/2", "", 404, "Not found"},
		{"unknown review", local, "GET", root + "/repos/7/rows/1?review=x", "", 404, "Not found"},
		{"unknown repository", local, "GET", root + "/repos/8/rows/1", "", 404, "Not found"},
		{"another host name", local, "GET", "http://pages.example/", "", 403, "only to localhost"},
		{"rerun, wrong token", local, "POST", root + "/repos/7/rows/1/rerun", "csrf=x", 403, "Nothing was done"},
		{"rerun", local, "POST", root + "/repos/7/rows/1/rerun", "csrf=" + token, 303, ""},
		{"signed out", served, "GET", root + "/repos/7/rows/1", "", 401, "Sign in"},
		{"no OAuth client", Served(config, root, forge.SignIn{}), "GET", root + "/", "", 404, "The pages are off"},
	} {
		got := serve(t, tc.site, tc.method, tc.address, tc.form)
		if got.Code != tc.status || !strings.Contains(got.Body.String(), tc.text) {
			t.Errorf("%s: want %d with %q, got %d:\n%s", tc.name, tc.status, tc.text, got.Code, got.Body)
		}
	}
	equal(t, "reruns", fmt.Sprint(reruns), "[wave/1 by the operator]")
}

func TestACookieIsReadOnlyWithItsSecret(t *testing.T) {
	site := &url.URL{Scheme: "https"}
	response := httptest.NewRecorder()
	writeCookie(newSecureCookie("user", site, "secret", time.Hour), response, "alice")
	cookie, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "name, Secure, HttpOnly", fmt.Sprintln(cookie.Name, cookie.Secure, cookie.HttpOnly),
		"__Host-user true true\n")
	request := httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)
	request.AddCookie(cookie)
	for secret, want := range map[string]string{"secret": "alice", "another": ""} {
		got, _ := readCookie[string](newSecureCookie("user", site, secret, time.Hour), request)
		equal(t, secret, got, want)
	}
}

func TestTheBannerPutsTheRowsStateBeforeItsVerdict(t *testing.T) {
	in := func(state loop.State) loop.Row { return loop.Row{Status: loop.Status{State: state}} }
	passed := &ledger.Publication{Head: "a", Conclusion: forge.Success}
	for _, tc := range []struct {
		row          row
		heldBy, want string
	}{
		{row{Row: in(loop.Validated), publication: passed}, "", "good: Approved"},
		{row{Row: in(loop.Validated), publication: passed}, "2", "warn: Approved"},
		{row{Row: in(loop.Waiting)}, "", "warn: Waiting for a person. Approved"},
		{row{Row: in(loop.InProgress)}, "", "idle: Due for another review"},
		{row{Row: in(loop.Unachievable)}, "", "bad: Handed back"},
		{row{Running: &ledger.Running{}}, "", "idle: Reviewing"},
		{row{publication: &ledger.Publication{Head: "a"}}, "", "idle: Waiting for its turn"},
		{row{Row: loop.Row{Status: loop.Status{State: loop.InProgress, PolicyChanged: true}}}, "", "warn: The policy has changed"},
		{row{Row: loop.Row{Status: loop.Status{Ended: true}}}, "", "idle: Ended. Its last review: Approved"},
	} {
		record := &review.Record{Outcome: review.Approve, Headline: "Approved"}
		p := reviewPage{Row: &tc.row, Record: record, Current: true, heldBy: tc.heldBy}
		p.fillBanner()
		equal(t, "banner", p.Tone+": "+p.Headline, tc.want)
	}
}

func TestTheMatrixMarksEachPairBothWays(t *testing.T) {
	clean := func(branch string) review.MatrixRow {
		return review.MatrixRow{Sibling: review.Sibling{Branch: branch, Status: review.PredictedClean}}
	}
	picture := draw(&review.Matrix{
		Base: "main",
		Rows: []review.MatrixRow{clean("a"), clean("b"), clean("c")},
		Pairs: []review.Pair{
			{A: "a", B: "b", Status: review.PredictedConflict}, {A: "a", B: "c", Status: review.PredictedClean},
		},
		Breaks: []review.Break{{Branches: []string{"a", "c"}}},
	}, nil)
	var kinds []string
	for _, c := range picture.Cells {
		kinds = append(kinds, c.Kind)
	}
	equal(t, "the columns main, a, b and c", strings.Join(kinds, " "),
		"good good good self bad warn bad self idle warn idle self")
}

func TestTheTimelineSpansAllRuns(t *testing.T) {
	var got []string
	for _, b := range timelineOf(&review.Record{Runs: []review.Run{
		{Tree: review.ControlTree, ExitCode: 1, StartMs: 1500, DurationMs: 500},
		{Tree: review.HeadTree, ExitCode: 1, StartMs: 1000, DurationMs: 1},
	}}) {
		got = append(got, fmt.Sprintf("%g+%g %s", b.From, b.Width, b.Ending.Tone))
	}
	equal(t, "bars", strings.Join(got, ", "), "0+0.5 bad, 50+50 idle")
}

func TestText(t *testing.T) {
	for _, tc := range [][2]string{
		{plain("a\u202eb\x1b\n"), "a‹U+202E›b‹U+001B›\n"},
		{fmt.Sprint(spans("run `go test`.")), "[{run  false} {go test true} {. false}]"},
		{fmt.Sprint(spans("one ` tick")), "[{one ` tick false}]"},
		{shorten("äöüäöü", 4), "äöü…"},
		{took(999), "999 ms"},
		{took(1500), "1.5 s"},
		{took(61_400), "1m1s"},
	} {
		equal(t, "text", tc[0], tc[1])
	}
}
