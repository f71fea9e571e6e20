package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"wavegate/review"
)

func TestAServerThatRefusesAFieldGetsThePlainestRequestThatItNeeds(t *testing.T) {
	for refused, want := range map[string][]string{
		"":                           {"8000 <nil>", "8000 <nil>"},
		"response_format":            {"8000 <nil>", "<nil> 8000", "<nil> 8000"},
		"response_format max_tokens": {"8000 <nil>", "<nil> 8000", "<nil> <nil>", "<nil> <nil>"},
	} {
		var limits []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request map[string]any
			_ = json.NewDecoder(r.Body).Decode(&request)
			limits = append(limits, fmt.Sprint(request["max_completion_tokens"], " ", request["max_tokens"]))
			if slices.ContainsFunc(strings.Fields(refused), func(field string) bool { return request[field] != nil }) {
				w.WriteHeader(http.StatusBadRequest)
			}
			fmt.Fprint(w, `{"choices": [{"message": {"content": "{}"}}]}`)
		}))
		endpoint := NewEndpoint(server.URL, "model", "")
		for range 2 {
			if _, err := endpoint.Ask(t.Context(), []review.Message{{From: "user", Text: "Hello"}}, 8000); err != nil {
				t.Error(err)
			}
		}
		server.Close()
		if !slices.Equal(limits, want) {
			t.Errorf("without %q: got %q, want %q", refused, limits, want)
		}
	}
}

func TestACutPromptIsToldFromItsCount(t *testing.T) {
	code, blank := strings.Repeat("if total > limit { return errTooMuch }\n", 1000), strings.Repeat(" ", 40_000)+"end"
	for _, c := range []struct {
		text    string
		counted int
		isCut   bool
	}{
		{code, 11_000, false}, {code, len(code) / 4, false}, {code, 4096, true}, {code, 0, false}, {code, 12, false}, {blank, 320, false},
	} {
		if err := checkPromptRead([]review.Message{{Text: c.text}}, c.counted); (err != nil) != c.isCut {
			t.Errorf("%d tokens of %.20q: %v", c.counted, c.text, err)
		}
	}
}
