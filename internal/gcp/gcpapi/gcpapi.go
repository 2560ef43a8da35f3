// Package gcpapi makes the calls to Google Cloud that hooks need. It finds credentials and
// endpoints in the environment, as the provider does.
//
// It resizes a node pool through the pool's instance groups, like GKE's own autoscaler, because
// there is no other way to name the machine that goes.
package gcpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

const scope = "https://www.googleapis.com/auth/cloud-platform"

// ErrNotFound is a call's error for something that does not exist.
var ErrNotFound = errors.New("not found")

// Client is the APIs in use.
type Client struct{ Container, Compute, Storage API }

// API is one service.
type API struct {
	base string
	http *http.Client
}

// lastSegment is the version that the provider strips from GKE's endpoint, but only under https.
var lastSegment = regexp.MustCompile(`^(https://.*)/[^/]+/$`)

// Connect finds credentials.
func Connect(ctx context.Context) (*Client, error) {
	tokens, err := tokenSource(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding Google Cloud credentials: %w", err)
	}
	client := &http.Client{Transport: &oauth2.Transport{Source: tokens}, Timeout: time.Minute}
	container := cmp.Or(os.Getenv("GOOGLE_CONTAINER_CUSTOM_ENDPOINT"), "https://container.googleapis.com/v1/")
	return &Client{
		Container: API{lastSegment.ReplaceAllString(container, "$1/") + "v1/", client},
		Compute:   API{cmp.Or(os.Getenv("GOOGLE_COMPUTE_CUSTOM_ENDPOINT"), "https://compute.googleapis.com/compute/v1/"), client},
		Storage:   API{cmp.Or(os.Getenv("GOOGLE_STORAGE_CUSTOM_ENDPOINT"), "https://storage.googleapis.com/storage/v1/"), client},
	}, nil
}

func tokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	if os.Getenv("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT") != "" {
		return nil, errors.New("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT would apply to the provider but not to Shoal's own calls; unset it, and use `gcloud auth application-default login --impersonate-service-account`")
	}
	if token := os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"); token != "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	key := cmp.Or(os.Getenv("GOOGLE_CREDENTIALS"), os.Getenv("GOOGLE_CLOUD_KEYFILE_JSON"), os.Getenv("GCLOUD_KEYFILE_JSON"))
	if key == "" {
		return google.DefaultTokenSource(ctx, scope)
	}
	if content, err := os.ReadFile(key); err == nil {
		key = string(content)
	}
	file, err := plain.Decode[struct{ Type google.CredentialsType }](key)
	if err != nil {
		return nil, errors.New("GOOGLE_CREDENTIALS is neither a key in JSON nor the path of one; correct it, or unset it")
	}
	credentials, err := google.CredentialsFromJSONWithType(ctx, []byte(key), file.Type, scope)
	if err != nil {
		return nil, err
	}
	return credentials.TokenSource, nil
}

// Call sends in, and decodes the answer into out. Either may be nil.
func (a API) Call(ctx context.Context, method, path string, in, out any) error {
	var body io.Reader
	if in != nil {
		body = strings.NewReader(plain.JSON(in))
	}
	request, err := http.NewRequestWithContext(ctx, method, a.base+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := a.http.Do(request)
	if err != nil {
		return err
	}
	answer, err := io.ReadAll(response.Body)
	switch err = errors.Join(err, response.Body.Close()); {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s: %w", path, ErrNotFound)
	case response.StatusCode >= http.StatusMultipleChoices:
		var refusal struct{ Error struct{ Message string } }
		_ = json.Unmarshal(answer, &refusal) // A proxy's answer is not JSON, and is shown as it is.
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, cmp.Or(refusal.Error.Message, string(bytes.TrimSpace(answer))))
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer, out)
}
