package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"wavegate/internal/lazy"

	"golang.org/x/net/html"
)

// Hosts lists where the judge may open pages. An entry is a host name, which implies HTTPS, or an
// origin such as http://docs.internal:8080.
type Hosts []string

// allow refuses an address on another host. It also refuses a login, a query or a long address, any
// of which could leak the repository's text.
func (h Hosts) allow(address *url.URL) error {
	const longest = 300
	origin := address.Scheme + "://" + address.Host
	switch {
	case !slices.ContainsFunc(h, func(host string) bool {
		return strings.EqualFold(host, origin) || strings.EqualFold("https://"+host, origin)
	}):
		return fmt.Errorf("%.100q is not among the hosts that the operator allows", origin)
	case address.User != nil || address.RawQuery != "" || len(address.String()) > longest:
		return fmt.Errorf("an address may have no login or query, and at most %d characters", longest)
	}
	return nil
}

// maxPage bounds the text that a record stores of one page.
const maxPage = 200 << 10

// Open returns a page as text.
func (h Hosts) Open(ctx context.Context, address string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err == nil {
		err = h.allow(request.URL)
	}
	if err != nil {
		return "", err
	}
	client := &http.Client{Timeout: 30 * time.Second, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > 5 {
			return errors.New("too many redirects")
		}
		return h.allow(next.URL)
	}}
	request.Header.Set("User-Agent", "wavegate")
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	text := string(content)
	if strings.Contains(response.Header.Get("Content-Type"), "html") {
		text = textOf(content)
	}
	if err == nil &&
		(response.StatusCode != http.StatusOK || strings.TrimSpace(text) == "" || bytes.IndexByte(content, 0) >= 0) {
		err = fmt.Errorf("the page has no text to read (%s)", response.Status)
	}
	return strings.ToValidUTF8(text[:min(len(text), maxPage)], ""), err
}

var (
	blockTag   = lazy.Regexp(`^(p|div|br|li|tr|h\d|pre|section|article|dt|dd)$`)
	blankLines = lazy.Regexp(`\n\s*\n`)
)

// textOf extracts the visible text of an HTML page.
func textOf(page []byte) string {
	var out strings.Builder
	for tokens, hidden := html.NewTokenizer(bytes.NewReader(page)), false; ; {
		kind := tokens.Next()
		switch token := tokens.Token(); {
		case kind == html.ErrorToken:
			return blankLines.ReplaceAllString(strings.TrimSpace(out.String()), "\n")
		case kind == html.TextToken && !hidden:
			out.WriteString(token.Data)
		case kind != html.TextToken && blockTag.MatchString(token.Data):
			out.WriteString("\n")
		case kind != html.TextToken && (token.Data == "script" || token.Data == "style"):
			hidden = kind == html.StartTagToken
		case kind == html.EndTagToken && (token.Data == "td" || token.Data == "th"):
			out.WriteString("\t")
		}
	}
}
