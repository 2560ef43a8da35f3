package changefeed

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/shoal-iac/shoal/internal/rules/feedrules"
)

// requestTimeout is long because TiCDC tries the sink before it answers a write.
const requestTimeout = 3 * time.Minute

// Client calls one database's TiCDC.
type Client struct {
	http http.Client
	base string
}

// NewClient speaks HTTPS unless secure is nil. Each request has a connection of its own, so there is nothing to close.
func NewClient(dial func(context.Context) (net.Conn, error), secure *tls.Config) *Client {
	transport := &http.Transport{
		DialContext:     func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		TLSClientConfig: secure, DisableKeepAlives: true,
	}
	scheme := "https"
	if secure == nil {
		scheme = "http"
	}
	return &Client{http.Client{Transport: transport, Timeout: requestTimeout}, scheme + "://ticdc/api/v2/"}
}

// answer is an error that TiCDC has answered with.
type answer struct {
	status  int
	Code    string `json:"error_code"`
	Message string `json:"error_msg"`
}

func (a *answer) Error() string { return "TiCDC answered: " + a.Message }

// answered looks at the message too, as an error that wraps another has the code of either.
func answered(err error, codes ...string) bool {
	said, is := errors.AsType[*answer](err)
	return is && slices.ContainsFunc(codes, func(code string) bool { return said.Code == code || strings.Contains(said.Message, "["+code+"]") })
}

// refused reports whether asking again would get the same answer.
func refused(err error) bool {
	said, is := errors.AsType[*answer](err)
	return is && said.status != http.StatusServiceUnavailable &&
		!answered(err, "CDC:ErrNotOwner", "CDC:ErrOwnerNotFound", "CDC:ErrRequestForwardErr", "CDC:ErrChangeFeedAlreadyExists")
}

// call scrubs the login from an error. body and into may be nil.
func (c *Client) call(ctx context.Context, method, path string, body, into any, login feedrules.Login) error {
	var sent bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&sent).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, &sent)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("TiCDC cannot be reached: %w", errors.Unwrap(err)) // The outer error names a made-up host.
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return fmt.Errorf("TiCDC's answer was cut off: %w", err)
	case response.StatusCode >= http.StatusMultipleChoices:
		said := &answer{status: response.StatusCode}
		if json.Unmarshal(text, said) != nil || said.Message == "" {
			said.Message = response.Status
		}
		said.Message = feedrules.Scrub(said.Message, login)
		return said
	case into != nil:
		return json.Unmarshal(text, into)
	}
	return nil
}

// Get gives nil for a feed that does not exist.
func (c *Client) Get(ctx context.Context, name string) (*Feed, error) {
	var feed Feed
	if err := c.call(ctx, http.MethodGet, "changefeeds/"+name, nil, &feed, feedrules.Login{}); answered(err, "CDC:ErrChangeFeedNotExists") {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &feed, nil
}

// List gives every feed, without its sink and its configuration. Only here does TiCDC say why it is trying again.
func (c *Client) List(ctx context.Context) ([]Feed, error) {
	var found struct {
		Items []struct {
			Feed
			TSO uint64 `json:"checkpoint_tso"`
		} `json:"items"`
	}
	err := c.call(ctx, http.MethodGet, "changefeeds?state=all", nil, &found, feedrules.Login{})
	var feeds []Feed
	for _, one := range found.Items {
		one.Checkpoint = one.TSO
		feeds = append(feeds, one.Feed)
	}
	return feeds, err
}

// Remove is nil once the feed is gone.
func (c *Client) Remove(ctx context.Context, name string) error {
	if err := c.call(ctx, http.MethodDelete, "changefeeds/"+name, nil, nil, feedrules.Login{}); err != nil {
		return err
	}
	feed, err := c.Get(ctx, name)
	if feed != nil {
		return errors.New("TiCDC is removing the changefeed")
	}
	return err
}

// order pauses or resumes a feed. The old architecture wants a body, even an empty one.
func (c *Client) order(ctx context.Context, name, verb string) error {
	return c.call(ctx, http.MethodPost, "changefeeds/"+name+"/"+verb, struct{}{}, nil, feedrules.Login{})
}

// settings is the body of a creation or an update.
type settings struct {
	Name    string `json:"changefeed_id,omitempty"`
	Sink    string `json:"sink_uri"`
	StartTS uint64 `json:"start_ts,omitempty"`
	Config  object `json:"replica_config"`
}
