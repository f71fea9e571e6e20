package forge

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Only the GraphQL API knows of an issue that was linked from a pull request's sidebar.
var linkedIssuesQuery = fmt.Sprintf(`query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    closingIssuesReferences(first: %d) { nodes { number repository { databaseId } } }
} } }`, MostClosed+1)

type linkedIssuesRequest struct {
	Query     string `json:"query"`
	Variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
	} `json:"variables"`
}

type linkedIssuesReply struct {
	Data struct {
		Repository struct {
			PullRequest *struct {
				ClosingIssuesReferences struct {
					Nodes []struct { // one that the App can't see is null
						Number     int
						Repository struct{ DatabaseID int64 }
					}
				}
			}
		}
	}
	Errors []struct{ Type, Message string }
}

// LinkedIssues returns the repository's issues that GitHub would close with a pull request.
func (r *Repo) LinkedIssues(ctx context.Context, pull int) (numbers []int, err error) {
	request := linkedIssuesRequest{Query: linkedIssuesQuery}
	request.Variables.Owner, request.Variables.Name, request.Variables.Number = r.Owner, r.Name, pull
	// Enterprise Server has it at /api/graphql, beside /api/v3.
	address := strings.TrimSuffix(r.app.endpoints.API, "/v3") + "/graphql"
	reply, err := write[linkedIssuesReply](ctx, r.client, http.MethodPost, address, request)
	if err != nil {
		return nil, err
	}
	found := reply.Data.Repository.PullRequest
	if found == nil { // GraphQL refuses with a 200
		refusal := &Error{Status: http.StatusOK, Message: fmt.Sprintf("it lists no issues of pull request %d", pull)}
		for _, fault := range reply.Errors {
			refusal.Message += "; " + fault.Message
			if fault.Type == "RATE_LIMITED" {
				refusal.Wait = time.Minute
			}
		}
		return nil, refusal
	}
	for _, issue := range found.ClosingIssuesReferences.Nodes {
		if issue.Repository.DatabaseID == r.ID {
			numbers = append(numbers, issue.Number)
		}
	}
	return numbers, nil
}
