// Package fault stands between a stack and the sandbox's AWS, and misbehaves on request.
package fault

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Call is one request to AWS.
type Call struct {
	*http.Request
	// Service is the name in the signature, such as "eks".
	Service string
	// Action is that of a query API, such as "CreateVpc". Otherwise it is the method and the path.
	Action string
}

// Rule answers a call, or has pass send it on to AWS.
type Rule func(w http.ResponseWriter, call Call, pass func(http.ResponseWriter))

// Proxy is an AWS endpoint. The clusters that it describes are reached through it too.
type Proxy struct {
	URL string

	server *httptest.Server
	rule   atomic.Pointer[Rule]

	mutex  sync.Mutex
	relays map[string]*relay
}

var (
	signedService   = regexp.MustCompile(`Credential=[^/]+/\d+/[^/]+/([^/]+)/`)
	clusterEndpoint = regexp.MustCompile(`"endpoint":"https://([^"]+)"`)
)

// Start passes everything on to the endpoint, until it is given a rule.
func Start(endpoint string) (*Proxy, error) {
	target, err := url.Parse(endpoint)
	if err != nil {
		return nil, err
	}
	p := &Proxy{relays: map[string]*relay{}}
	onward := httputil.NewSingleHostReverseProxy(target)
	onward.ModifyResponse = p.relayCluster
	// A client that has been killed is no news here.
	onward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	p.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		call, pass := read(r), func(w http.ResponseWriter) { onward.ServeHTTP(w, r) }
		if rule := p.rule.Load(); rule != nil && *rule != nil {
			(*rule)(w, call, pass)
		} else {
			pass(w)
		}
	}))
	p.URL = p.server.URL
	return p, nil
}

func read(r *http.Request) Call {
	body, _ := io.ReadAll(r.Body) // AWS refuses a body that is cut short.
	r.Body = io.NopCloser(bytes.NewReader(body))
	call := Call{Request: r, Action: r.Method + " " + r.URL.Path}
	if match := signedService.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
		call.Service = match[1]
	}
	if form, _ := url.ParseQuery(string(body)); form.Has("Action") {
		call.Action = form.Get("Action")
	}
	return call
}

// Apply sets the rule for the calls that follow. With nil, all pass.
func (p *Proxy) Apply(rule Rule) { p.rule.Store(&rule) }

func (p *Proxy) relayCluster(response *http.Response) error {
	if !strings.HasPrefix(response.Request.URL.Path, "/clusters") {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if match := clusterEndpoint.FindSubmatch(body); match != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		address := string(match[1])
		if p.relays[address] == nil {
			if p.relays[address], err = startRelay(address); err != nil {
				delete(p.relays, address)
				return err
			}
		}
		body = bytes.ReplaceAll(body, match[1], []byte(p.relays[address].Addr().String()))
	}
	response.Header.Set("Content-Length", strconv.Itoa(len(body)))
	response.Body = struct {
		io.Reader
		io.Closer
	}{bytes.NewReader(body), response.Body}
	return nil
}

// SetAway cuts the stack off from the API servers of its clusters, or lets it back.
func (p *Proxy) SetAway(away bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, relay := range p.relays {
		relay.setAway(away)
	}
}

// Close stops listening.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
	p.SetAway(true)
	for _, relay := range p.relays {
		_ = relay.Close()
	}
}
