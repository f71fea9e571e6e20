// Package forge is the client for GitHub's API and webhooks. It is the only package that imports
// go-github, and uses it only for transport. Replies go into small structs of its own, because v62
// can't parse a repository with a multi-select property.
package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
)

// Endpoints are one GitHub's addresses, without a slash at the end.
type Endpoints struct{ API, Web string }

// Error is GitHub's refusal of a request.
type Error struct {
	Status  int
	Message string
	// Wait is how long to back off. It is zero unless we are being rate-limited.
	Wait time.Duration
	// Uninstalled means that the installation is gone or suspended, or no longer has the
	// repository.
	Uninstalled bool
	Location    string // where a redirect leads
}

func (e *Error) Error() string { return fmt.Sprintf("GitHub answered %d: %s", e.Status, e.Message) }

// HasStatus reports whether err is GitHub's refusal with that status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status && !refusal.Uninstalled
}

// client makes requests with one identity.
type client struct{ api *github.Client }

func newClient(endpoints Endpoints, transport http.RoundTripper) client {
	api := github.NewClient(&http.Client{
		Transport: transport, Timeout: 30 * time.Second,
		// Follow no redirects. Go would repeat a write as a GET, and send the token to the new
		// host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	api.UserAgent = "wavegate"
	api.BaseURL, _ = url.Parse(endpoints.API + "/") // the configuration has checked it
	return client{api}
}

// empty is the body of a request that has none, or the type of a reply that isn't needed.
type empty struct{}

// send makes one request, and retries once after a 401. A write first renews the lease in ctx, if
// there is one.
func send[Reply, Body any](
	ctx context.Context, c client, method, path string, body *Body,
) (Reply, *github.Response, error) {
	for attempt := 0; ; attempt++ {
		var reply Reply
		request, err := c.api.NewRequest(method, path, nil)
		if body != nil {
			request, err = c.api.NewRequest(method, path, body)
		}
		sending := ctx
		if err == nil && method != http.MethodGet {
			sending, err = writeContext(ctx)
		}
		if err != nil {
			return reply, nil, err
		}
		response, err := c.api.Do(sending, request, &reply)
		// A fresh token can be refused for a moment.
		err = classify(err)
		if HasStatus(err, http.StatusUnauthorized) && attempt == 0 {
			time.Sleep(300 * time.Millisecond)
			continue
		}
		if err != nil {
			path, _, _ = strings.Cut(path, "?")
			err = fmt.Errorf("%s /%s: %w", method, path, err)
		}
		return reply, response, err
	}
}

func get[Reply any](ctx context.Context, c client, path string) (Reply, error) {
	reply, _, err := send[Reply, empty](ctx, c, http.MethodGet, path, nil)
	return reply, err
}

func write[Reply, Body any](ctx context.Context, c client, method, path string, body Body) (Reply, error) {
	reply, _, err := send[Reply](ctx, c, method, path, &body)
	return reply, err
}

// eachPage hands each page of a list to use, until that returns true.
func eachPage[Page any](
	ctx context.Context, c client, path string, query url.Values, use func(Page) (enough bool),
) error {
	query.Set("per_page", "100")
	for {
		page, response, err := send[Page, empty](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
		if err != nil || use(page) || response.NextPage == 0 {
			return err
		}
		query.Set("page", strconv.Itoa(response.NextPage))
	}
}

// classify converts the libraries' errors into an Error. It also detects a 429 as a rate limit,
// which they don't.
func classify(err error) error {
	if mint, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && mint.Response != nil {
		defer func() { _ = mint.Response.Body.Close() }()
		refusal, ok := errors.AsType[*Error](classify(github.CheckResponse(mint.Response)))
		if !ok {
			return err
		}
		gone := refusal.Status == http.StatusNotFound || refusal.Status == http.StatusForbidden ||
			refusal.Status == http.StatusUnprocessableEntity
		refusal.Uninstalled = gone && refusal.Wait == 0
		refusal.Message = "no token for the installation: " + refusal.Message
		return refusal
	}
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		return &Error{
			Status:  http.StatusForbidden,
			Message: limit.Message,
			Wait:    max(time.Until(limit.Rate.Reset.Time), time.Second),
		}
	}
	if limit, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		wait := time.Minute
		if limit.RetryAfter != nil {
			wait = max(*limit.RetryAfter, time.Second)
		}
		return &Error{Status: http.StatusForbidden, Message: limit.Message, Wait: wait}
	}
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err
	}
	e := &Error{Status: refusal.Response.StatusCode, Message: refusal.Message, Location: refusal.Response.Header.Get("Location")}
	for _, detail := range refusal.Errors {
		e.Message += "; " + strings.Join(strings.Fields(detail.Message+" "+detail.Field), " ")
	}
	header := refusal.Response.Header
	if e.Status == http.StatusTooManyRequests || e.Status == http.StatusForbidden {
		e.Wait = backOff(e, header)
	}
	if needed := header.Get("X-Accepted-GitHub-Permissions"); needed != "" && e.Status == http.StatusForbidden &&
		e.Wait == 0 {
		e.Message += "; the App needs the permission " + needed
	}
	return e
}

// backOff returns how long to wait after a 403 or a 429, or 0 if it isn't a rate limit.
func backOff(e *Error, header http.Header) time.Duration {
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil &&
		header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Until(time.Unix(reset, 0)), time.Second)
	}
	if e.Status == http.StatusTooManyRequests || strings.Contains(strings.ToLower(e.Message), "rate limit") {
		return time.Minute
	}
	return 0
}
