package fault

import (
	"context"
	"io"
	"net"
	"sync"
)

// relay passes connections on to an API server, except while it is away.
type relay struct {
	net.Listener

	mutex sync.Mutex
	// present ends when the server goes away.
	present context.Context
	leave   context.CancelFunc
}

func startRelay(target string) (*relay, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{Listener: listener}
	r.setAway(false)
	go func() {
		for {
			client, err := r.Accept()
			if err != nil {
				return
			}
			go r.serve(client, target)
		}
	}()
	return r, nil
}

func (r *relay) setAway(away bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if away {
		r.leave()
	} else if r.present == nil || r.present.Err() != nil {
		r.present, r.leave = context.WithCancel(context.Background())
	}
}

func (r *relay) serve(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	r.mutex.Lock()
	open, end := context.WithCancel(r.present)
	r.mutex.Unlock()
	defer end()
	server, err := (&net.Dialer{}).DialContext(open, "tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		end()
	}
	go pipe(server, client)
	go pipe(client, server)
	<-open.Done()
}
