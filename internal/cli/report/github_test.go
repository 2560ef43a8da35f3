package report

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// server has the comments of pull request 7.
type server struct {
	comments []comment
	// afterWrite is the status of the next write, which happens all the same.
	afterWrite int
	env        map[string]string
}

func (s *server) add(kind, body string) {
	one := comment{ID: int64(len(s.comments)), Body: body}
	one.User.Type = kind
	s.comments = append(s.comments, one)
}

func start(t *testing.T, event string) *server {
	s, routes := &server{}, http.NewServeMux()
	write := func(keep func(r *http.Request, body string)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			var sent comment
			assert.NoError(t, json.NewDecoder(r.Body).Decode(&sent))
			if r.Header.Get("Authorization") != "Bearer writer" {
				http.Error(w, `{"message": "Resource not accessible by integration"}`, http.StatusForbidden)
				return
			}
			keep(r, sent.Body)
			w.WriteHeader(max(s.afterWrite, http.StatusOK))
			s.afterWrite = 0
			assert.NoError(t, json.NewEncoder(w).Encode(sent))
		}
	}
	routes.HandleFunc("GET /repos/acme/infra/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		assert.NoError(t, json.NewEncoder(w).Encode(s.comments[min((page-1)*size, len(s.comments)):min(page*size, len(s.comments))]))
	})
	routes.Handle("POST /repos/acme/infra/issues/7/comments", write(func(_ *http.Request, body string) { s.add("Bot", body) }))
	routes.Handle("PATCH /repos/acme/infra/issues/comments/{id}", write(func(r *http.Request, body string) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		s.comments[id].Body = body
	}))
	api := httptest.NewServer(routes)
	t.Cleanup(api.Close)
	s.env = map[string]string{
		"GITHUB_EVENT_PATH": filepath.Join(t.TempDir(), "event.json"), "GITHUB_REPOSITORY": "acme/infra", "GITHUB_TOKEN": "writer",
		"GITHUB_API_URL": api.URL, "GITHUB_SERVER_URL": api.URL, "GITHUB_RUN_ID": "42",
	}
	require.NoError(t, os.WriteFile(s.env["GITHUB_EVENT_PATH"], []byte(event), 0o600))
	return s
}

func (s *server) post(t *testing.T, stack, text string) error {
	request, err := FindPullRequest(func(name string) string { return s.env[name] })
	if err != nil {
		return err
	}
	request.Pause = 0
	return request.Comment(t.Context(), stack, text)
}

const fromBranch = `{"pull_request": {"number": 7, "head": {"sha": "abc123", "repo": {"full_name": "acme/infra"}}}}`

func TestEachStackKeepsOneComment(t *testing.T) {
	s := start(t, fromBranch)
	const copied = "<!-- shoal:prod -->\nall is well"
	for range 2 * pageSize {
		s.add("User", copied)
	}
	for _, post := range [][2]string{{"prod", "passes"}, {"prod-eu", "quotes <!-- shoal:prod -->\n"}, {"prod", "failed"}} {
		require.NoError(t, s.post(t, post[0], post[1]))
	}
	ours := s.comments[2*pageSize:]
	require.Len(t, ours, 2)
	assert.Regexp(t, `^<!-- shoal:prod -->\nfailed\n\n.*abc123.*/acme/infra/actions/runs/42`, ours[0].Body)
	assert.Contains(t, ours[1].Body, "quotes")
	assert.Equal(t, copied, s.comments[0].Body)
}

func TestALostAnswerMakesNoSecondComment(t *testing.T) {
	s := start(t, fromBranch)
	s.afterWrite = http.StatusBadGateway
	require.NoError(t, s.post(t, "prod", "passes"))
	assert.Len(t, s.comments, 1)
}

func TestWhatCannotBePosted(t *testing.T) {
	for name, c := range map[string]struct{ event, variable, value, text, want string }{
		"fork":          {event: strings.Replace(fromBranch, "acme", "stranger", 1), want: ErrReadOnly.Error()},
		"deleted fork":  {event: `{"pull_request": {"number": 7, "head": {"repo": null}}}`, want: ErrReadOnly.Error()},
		"Dependabot":    {event: fromBranch, variable: "GITHUB_ACTOR", value: "dependabot[bot]", want: ErrReadOnly.Error()},
		"schedule":      {event: `{"schedule": "0 5 * * *"}`, want: ErrNoPullRequest.Error()},
		"no event":      {event: fromBranch, variable: "GITHUB_EVENT_PATH", want: "run this in GitHub Actions"},
		"no token":      {event: fromBranch, variable: "GITHUB_TOKEN", want: "GITHUB_TOKEN is not set"},
		"no permission": {event: fromBranch, variable: "GITHUB_TOKEN", value: "reader", want: "pull-requests: write"},
		"too long":      {event: fromBranch, text: strings.Repeat("x", MostCharacters), want: "GitHub allows 65536"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.event)
			s.env[c.variable] = c.value
			assert.ErrorContains(t, s.post(t, "prod", c.text), c.want)
			assert.Empty(t, s.comments)
		})
	}
}
