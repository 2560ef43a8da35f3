package changefeed

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/shoal-iac/shoal/internal/rules/feedrules"
)

// State is how a feed is doing.
type State string

// The states that Shoal tells apart. In any other, TiCDC is trying again after an error.
const (
	Normal   State = "normal"
	Stopped  State = "stopped"
	Failed   State = "failed"
	Finished State = "finished"
)

// Fault is why a feed does not run.
type Fault struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Feed is a changefeed as TiCDC reports it.
type Feed struct {
	Name  string `json:"id"`
	State State  `json:"state"`
	// Sink may hold a key in clear, as TiCDC masks only the passwords of Kafka and MySQL.
	Sink       string `json:"sink_uri"`
	Start      uint64 `json:"start_ts"`
	Checkpoint uint64 `json:"checkpoint_ts"`
	Config     object `json:"config"`
	Fault      *Fault `json:"error"`
}

// object keeps every field of a JSON object as it came, also those of a later TiCDC.
type object map[string]json.RawMessage

func (o object) child(key string) object {
	inner := object{}
	if _ = json.Unmarshal(o[key], &inner); inner == nil { // It may be missing, or null.
		return object{}
	}
	return inner
}

func (o object) set(key string, value any) {
	o[key], _ = json.Marshal(value) // These are lists of text, or what was read as JSON.
}

// Tables gives the feed's rules.
func (f Feed) Tables() []string {
	var rules []string
	_ = json.Unmarshal(f.Config.child("filter")["rules"], &rules) // TiCDC leaves out an empty list.
	return feedrules.Rules(rules)
}

// Reached is the time up to which every change has been sent.
func (f Feed) Reached() time.Time { return time.UnixMilli(int64(f.Checkpoint >> 18)) }

// Trouble is the feed's state, with the reason if it has one.
func (f Feed) Trouble() string {
	if f.Fault == nil {
		return string(f.State)
	}
	return fmt.Sprintf("%s (%s)", f.State, feedrules.Scrub(f.Fault.Message, feedrules.Login{}))
}

func (f Feed) runs() bool { return !slices.Contains([]State{Stopped, Failed, Finished}, f.State) }

// collected are the errors which say that TiDB has discarded changes that a feed had not sent.
var collected = []string{"CDC:ErrStartTsBeforeGC", "CDC:ErrSnapshotLostByGC", "CDC:ErrGCTTLExceeded"}
