package report

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode/utf8"
)

// MostCharacters is GitHub's limit on a comment.
const MostCharacters = 65536

const (
	pageSize = 100
	attempts = 3
)

// Errors that a workflow can do nothing about.
var (
	ErrNoPullRequest = errors.New("this run is not for a pull request")
	ErrReadOnly      = errors.New("GitHub gives pull requests from forks and from Dependabot a token that cannot comment")
)

// PullRequest is the one that a workflow runs for.
type PullRequest struct {
	// Pause is the wait before a call that GitHub failed is tried again.
	Pause time.Duration

	repository, token, commit, runURL string
	number                            int
}

// FindPullRequest reads the variables that GitHub Actions sets, and GITHUB_TOKEN.
func FindPullRequest(getenv func(string) string) (*PullRequest, error) {
	type side struct {
		SHA  string `json:"sha"`
		Repo struct {
			FullName string `json:"full_name"`
		} `json:"repo"`
	}
	var event struct {
		PullRequest *struct {
			Number int  `json:"number"`
			Head   side `json:"head"`
		} `json:"pull_request"`
	}
	content, err := os.ReadFile(getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(content, &event)
	}
	repository := getenv("GITHUB_REPOSITORY")
	switch {
	case err != nil:
		return nil, fmt.Errorf("GITHUB_EVENT_PATH names no event (%w); run this in GitHub Actions", err)
	case event.PullRequest == nil:
		return nil, ErrNoPullRequest
	case event.PullRequest.Head.Repo.FullName != repository, getenv("GITHUB_ACTOR") == "dependabot[bot]":
		return nil, ErrReadOnly
	}
	for _, name := range []string{"GITHUB_TOKEN", "GITHUB_API_URL"} {
		if getenv(name) == "" {
			return nil, fmt.Errorf("%s is not set; give it to this step under env", name)
		}
	}
	return &PullRequest{
		Pause: 2 * time.Second, repository: getenv("GITHUB_API_URL") + "/repos/" + repository, token: getenv("GITHUB_TOKEN"),
		number: event.PullRequest.Number, commit: event.PullRequest.Head.SHA,
		runURL: getenv("GITHUB_SERVER_URL") + "/" + repository + "/actions/runs/" + getenv("GITHUB_RUN_ID"),
	}, nil
}

type comment struct {
	ID   int64  `json:"id"`
	Body string `json:"body"`
	User struct {
		Type string `json:"type"`
	} `json:"user"`
}

// Comment makes the text the stack's one comment. It names the commit, so that a comment
// shows when it is older than the branch.
func (p *PullRequest) Comment(ctx context.Context, stack, text string) error {
	marker := "<!-- shoal:" + url.QueryEscape(stack) + " -->\n"
	body := fmt.Sprintf("%s%s\n\n<sub>For %s, from [this run](%s).</sub>\n", marker, strings.TrimSpace(text), p.commit, p.runURL)
	if length := utf8.RuneCountInString(body); length > MostCharacters {
		return fmt.Errorf("the comment has %d characters, and GitHub allows %d; post what `shoal report` prints", length, MostCharacters)
	}
	// Each attempt looks again, as a call that failed may still have made the comment.
	for attempt := 1; ; attempt++ {
		err := p.put(ctx, marker, body)
		if refusal, answered := errors.AsType[statusError](err); err == nil || attempt == attempts || (answered && refusal.lasting()) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(p.Pause):
		}
	}
}

func (p *PullRequest) put(ctx context.Context, marker, body string) error {
	list, content := fmt.Sprintf("/issues/%d/comments", p.number), map[string]string{"body": body}
	for page := 1; ; page++ {
		var comments []comment
		if err := p.call(ctx, http.MethodGet, fmt.Sprintf("%s?per_page=%d&page=%d", list, pageSize, page), nil, &comments); err != nil {
			return err
		}
		for _, one := range comments {
			// A person who copies the marker could later edit what reviewers take for the verdict.
			if one.User.Type == "Bot" && strings.HasPrefix(one.Body, marker) {
				return p.call(ctx, http.MethodPatch, fmt.Sprintf("/issues/comments/%d", one.ID), content, &comment{})
			}
		}
		if len(comments) < pageSize {
			return p.call(ctx, http.MethodPost, list, content, &comment{})
		}
	}
}

type statusError struct {
	code    int
	message string
}

func (e statusError) lasting() bool {
	return e.code < http.StatusInternalServerError && e.code != http.StatusTooManyRequests
}

func (e statusError) Error() string {
	text := fmt.Sprintf("GitHub answered %d, %q", e.code, e.message)
	if e.lasting() {
		return text + "; check that the job has the permission pull-requests: write"
	}
	return text + "; run the job again"
}

func (p *PullRequest) call(ctx context.Context, method, path string, content map[string]string, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var body io.Reader
	if content != nil {
		encoded, _ := json.Marshal(content) // Text always encodes.
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, p.repository+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		var refusal struct{ Message string }
		_ = json.NewDecoder(response.Body).Decode(&refusal) // The status alone will do.
		return statusError{response.StatusCode, cmp.Or(refusal.Message, http.StatusText(response.StatusCode))}
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
