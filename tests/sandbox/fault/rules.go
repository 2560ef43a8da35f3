package fault

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Is reports whether the call is of that action. For a path, "*" stands for what lies between its start and its end.
func (c Call) Is(action string) bool {
	start, end, isPattern := strings.Cut(action, "*")
	return c.Action == action || (isPattern && strings.HasPrefix(c.Action, start) && strings.HasSuffix(c.Action, end))
}

// Flaky turns away the first try of each action, by turns as throttled and as a server error. count goes up each time.
func Flaky(count *atomic.Int64) Rule {
	var seen sync.Map
	return func(w http.ResponseWriter, call Call, pass func(http.ResponseWriter)) {
		if _, again := seen.LoadOrStore(call.Service+call.Action, true); again {
			pass(w)
			return
		}
		if count.Add(1)%2 == 0 || call.Service != "eks" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("X-Amzn-Errortype", "ThrottlingException")
		http.Error(w, `{"message":"Rate exceeded"}`, http.StatusTooManyRequests)
	}
}

// Unanswered has AWS carry out calls of one action, and never tells the caller. done is called after each.
func Unanswered(action string, done func()) Rule {
	return func(w http.ResponseWriter, call Call, pass func(http.ResponseWriter)) {
		if !call.Is(action) {
			pass(w)
			return
		}
		pass(httptest.NewRecorder())
		done()
		<-call.Context().Done()
	}
}

// Before calls notice ahead of each call of one action.
func Before(action string, notice func()) Rule {
	return func(w http.ResponseWriter, call Call, pass func(http.ResponseWriter)) {
		if call.Is(action) {
			notice()
		}
		pass(w)
	}
}

// Slow delays every call, and those of the listed actions by their own time.
func Slow(each time.Duration, actions map[string]time.Duration) Rule {
	return func(w http.ResponseWriter, call Call, pass func(http.ResponseWriter)) {
		delay := each
		for action, own := range actions {
			if call.Is(action) {
				delay = own
			}
		}
		time.Sleep(delay)
		pass(w)
	}
}

// Denied answers calls of one action as AWS does when a policy forbids them. Clients do not retry that.
func Denied(action string) Rule {
	return func(w http.ResponseWriter, call Call, pass func(http.ResponseWriter)) {
		if !call.Is(action) {
			pass(w)
			return
		}
		w.Header().Set("X-Amzn-Errortype", "AccessDeniedException")
		http.Error(w, `{"message":"a service control policy forbids this"}`, http.StatusForbidden)
	}
}
