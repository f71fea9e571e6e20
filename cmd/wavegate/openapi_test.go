package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
)

// openAPIFile is api.github.com.json of the npm package @octokit/openapi, which .ci/run fetches.
var openAPIFile = os.Getenv("GITHUB_OPENAPI")

// gitHubRoutes loads the paths that could concern wavegate, and what they refer to. The whole
// description takes half a gigabyte.
var gitHubRoutes = sync.OnceValue(func() routers.Router {
	var whole struct {
		Paths      map[string]json.RawMessage
		Components map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal(must(os.ReadFile(openAPIFile)), &whole); err != nil {
		panic(err)
	}
	paths, components := map[string]json.RawMessage{}, map[string]map[string]json.RawMessage{}
	reference := regexp.MustCompile(`"#/components/(\w+)/([^"]+)"`)
	var follow func(json.RawMessage)
	follow = func(part json.RawMessage) {
		for _, m := range reference.FindAllStringSubmatch(string(part), -1) {
			if components[m[1]] == nil {
				components[m[1]] = map[string]json.RawMessage{}
			}
			if components[m[1]][m[2]] == nil {
				components[m[1]][m[2]] = whole.Components[m[1]][m[2]]
				follow(components[m[1]][m[2]])
			}
		}
	}
	concerns := regexp.MustCompile(`^/(app\b|applications/|user$|user/installations|repos/\{owner\}/\{repo\}$|installation/|repos/\{owner\}/\{repo\}/(dispatches|issues|pulls|check-runs|collaborators|commits/\{ref\}/(check-runs|status$)))`)
	for path, item := range whole.Paths {
		if concerns.MatchString(path) {
			paths[path] = item
			follow(item)
		}
	}
	cut := must(json.Marshal(map[string]any{"openapi": "3.0.3", "paths": paths, "components": components}))
	return must(gorillamux.NewRouter(must(openapi3.NewLoader().LoadFromData(cut))))
})

func validateExchange(e hub.Exchange) error {
	ctx := context.Background()
	request := must(http.NewRequestWithContext(ctx, e.Method, e.Target, bytes.NewReader(e.Request)))
	request.Header.Set("Content-Type", "application/json")
	route, parameters, err := gitHubRoutes().FindRoute(request)
	if err != nil {
		return err
	}
	// GitHub leaves the refusals that any route can give out of most routes' descriptions.
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true, IncludeResponseStatus: e.Status < 300}
	input := &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route, Options: options}
	if err := openapi3filter.ValidateRequest(ctx, input); err != nil || e.Injected {
		return err
	}
	return openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: e.Status, Header: request.Header, Body: io.NopCloser(bytes.NewReader(e.Reply)), Options: options,
	})
}

// validateExchanges checks all that a test's server sent, and all that its stand-in answered.
func validateExchanges(t testing.TB, exchanges []hub.Exchange) {
	t.Helper()
	if openAPIFile == "" {
		return // TestTheOpenAPICheckRefusesBadExchanges says so
	}
	for _, e := range exchanges {
		if err := validateExchange(e); err != nil && e.Route != hub.GraphQLRoute {
			text, _, _ := strings.Cut(err.Error(), "\nSchema:")
			t.Errorf("%s %s (%d): %s", e.Method, e.Target, e.Status, text)
		}
	}
}

func TestTheOpenAPICheckRefusesBadExchanges(t *testing.T) {
	fixtures.Need(t, "sh", "-c", `[ -f "$GITHUB_OPENAPI" ] || ! echo "GITHUB_OPENAPI must name GitHub's OpenAPI description"`)
	for what, e := range map[string]hub.Exchange{
		"no head_sha":      {Method: "POST", Target: "/repos/a/b/check-runs", Request: []byte(`{"name": "x"}`), Injected: true},
		"a hollow reply":   {Method: "GET", Target: "/repos/a/b/issues/1", Status: 200, Reply: []byte(`{"number": 1}`)},
		"an unknown route": {Method: "GET", Target: "/repos/a/b/issues/1/nothing"},
	} {
		if validateExchange(e) == nil {
			t.Errorf("%s was let through", what)
		}
	}
}
