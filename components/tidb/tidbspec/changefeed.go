package tidbspec

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/base/versions"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/feedrules"
)

// Changefeed is one stream of changes.
type Changefeed struct {
	// Sink is the URI that TiCDC writes to, such as "kafka://broker:9092/orders?protocol=canal-json". It cannot contain
	// a password or a key. Required.
	Sink string `json:"sink,omitempty"`
	// Tables lists rules such as "shop.*" and "!shop.sessions". The last rule that matches a table decides. Default:
	// every table.
	Tables []string `json:"tables,omitempty"`
	// Credentials names the sink's login. For the name "broker", the secret key shoal:SITE-sink-broker holds it, as
	// NAME:PASSWORD.
	Credentials string `json:"credentials,omitempty"`
	// StartTS is the TiDB timestamp after which changes are sent, such as the commitTs of a snapshot. Write it in
	// quotes. Default: when the changefeed is made.
	StartTS string `json:"startTs,omitempty"`
	// Paused stops the changefeed at its checkpoint. By default TiCDC keeps the changes since then for 24 hours.
	Paused bool `json:"paused,omitempty"`
	// Adopt takes over a changefeed of this name that runs already. Without it, such a changefeed is refused.
	Adopt bool `json:"adopt,omitempty"`
}

// firstWithFeedAPI is the first long-term release whose API v2 can list, pause and remove changefeeds.
const firstWithFeedAPI = "v7.1.0"

var feedName = regexp.MustCompile(`^[a-zA-Z0-9]+(-[a-zA-Z0-9]+)*$`)

// SinkFolders lists the s3:// and gs:// folders that TiCDC writes to under an identity which the platform must give it.
// Those are the ones without credentials, unless the patch names a service account of your own.
func (c Cluster) SinkFolders() []string {
	var folders []string
	for _, feed := range c.Changefeeds {
		if folder := feedrules.RoleFolder(feed.Sink, feed.Credentials, c.Patch); folder != "" {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func (c Cluster) runsTiCDC() bool {
	part, has := c.Part(TiCDC)
	return has && part.Replicas() > 0
}

func (c Cluster) validateChangefeeds(at problem.Path, problems *problem.List) {
	switch {
	case len(c.Changefeeds) == 0:
		return
	case !c.runsTiCDC() && (c.Adopt == nil || c.TiCDC != nil): // An adopted database may have one that the file leaves out.
		problems.Add(at, "need a TiCDC that runs; add ticdc, with at least one replica")
	case fullVersion.MatchString(c.Version) && versions.Older(c.Version, firstWithFeedAPI):
		problems.Add(at, "need the API that TiCDC has from %s on; upgrade the database first", firstWithFeedAPI)
	case c.TiCDC != nil && plain.At(c.TiCDC.Config, "security", "client-user-required") == true:
		problems.Add(at, "cannot be kept in place while TiCDC asks for a SQL login; remove security.client-user-required from ticdc.config")
	}
	writers := map[string]string{}
	for _, name := range plain.Keys(c.Changefeeds) {
		at, feed := at.Key(name), c.Changefeeds[name]
		if !feedName.MatchString(name) || len(name) > 128 {
			problems.Add(at, `is not a usable name; use at most 128 letters and digits, with single "-" between them`)
		}
		feedrules.ValidateSink(at, feed.Sink, feed.Credentials != "", problems)
		feedrules.ValidateTables(at.Field("tables"), feed.Tables, problems)
		if feed.Credentials != "" && !dnsLabel.MatchString(feed.Credentials) { // It may be the password itself.
			problems.Add(at.Field("credentials"), `is not a name; write one like "broker", and keep the login in the secret key shoal:SITE-sink-broker`)
		}
		// A timestamp has its milliseconds above 18 bits of counter, so a smaller number is a Unix time.
		if start, err := strconv.ParseUint(feed.StartTS, 10, 64); feed.StartTS != "" && (err != nil || start>>18 < 1e12) {
			problems.Add(at.Field("startTs"), `%q is not a TiDB timestamp; write it like "463412345678901249"`, feed.StartTS)
		}
		if sink, _ := feedrules.Parse(feed.Sink); sink.IsBucket() && !problems.Has(at) {
			if other, taken := writers[sink.Place()]; taken {
				problems.Add(at.Field("sink"), "is the folder of the changefeed %s, and each would overwrite the other's files; choose another folder", other)
			}
			writers[sink.Place()] = name
		}
	}
}

// ChangefeedImpact says what editing each field of a changefeed does. It is for Shoal's own packages.
func ChangefeedImpact() change.Table[Changefeed] {
	return change.Table[Changefeed]{
		"sink": {Impact: change.InPlace, Reason: feedrules.GoesOn, Override: editsSink,
			Cases: "Another host, topic or folder is `replace`, and so is a parameter that changes what is sent, such as `protocol`. Another kind of sink is refused."},
		"tables": {Impact: change.InPlace, Reason: feedrules.GoesOn,
			Override: func(old, now Changefeed) change.Verdict { return feedrules.EditTables(old.Tables, now.Tables) },
			Cases:    "Adding tables gets a warning. An edit that may drop a table is `replace`."},
		"credentials": {Impact: change.InPlace, Reason: feedrules.GoesOn},
		"startTs": {Impact: change.Refused, Reason: "moving a changefeed in time would skip or repeat changes; add one under another name, and remove this one",
			Override: dropsStart, Cases: "You can remove it."},
		"paused": {Impact: change.InPlace, Reason: "the changefeed goes on from its checkpoint", Override: pauses, Cases: "Pausing gets a warning."},
		"adopt":  {Impact: change.InPlace, Reason: "it counts only until Shoal has the changefeed"},
	}
}

func editsSink(old, now Changefeed) change.Verdict {
	before, _ := feedrules.Parse(old.Sink) // Validation has parsed both.
	after, _ := feedrules.Parse(now.Sink)
	return feedrules.EditSink(before, after)
}

func dropsStart(_, now Changefeed) change.Verdict {
	if now.StartTS == "" {
		return change.Is(change.InPlace, "the changefeed has started, and goes on")
	}
	return change.Verdict{}
}

func pauses(_, now Changefeed) change.Verdict {
	if now.Paused {
		return change.Is(change.InPlace, "the changefeed stops at its checkpoint; resume it within TiCDC's gc-ttl, 24 hours by default, or the changes since then are lost").Warned()
	}
	return change.Verdict{}
}

// compareChangefeeds puts each verdict that needs an allowance on the feed itself, so that a feed has one path to allow.
func (c Cluster) compareChangefeeds(at problem.Path, old Cluster) []change.Change {
	var changes []change.Change
	for _, name := range plain.Keys(old.Changefeeds, c.Changefeeds) {
		at := at.Key(name)
		before, existed := old.Changefeeds[name]
		after, exists := c.Changefeeds[name]
		switch {
		case !exists && !c.runsTiCDC() && (c.Adopt == nil || c.TiCDC != nil):
			changes = append(changes, change.Is(change.Refused, "only a TiCDC that runs can remove it; remove the changefeed in one update, and stop TiCDC in the next").At(at))
		case !exists:
			changes = append(changes, change.Is(change.Delete, "the changefeed is removed with its checkpoint, so a later one would skip the changes in between").At(at))
		case !existed && after.Adopt:
			changes = append(changes, change.Is(change.Create, "the changefeed of this name is taken over, or else made").At(at))
		case !existed:
			changes = append(changes, change.Is(change.Create, "a new changefeed, which sends later changes and not the rows that exist").At(at))
		default:
			for _, one := range ChangefeedImpact().Compare(at, before, after) {
				if one.Impact == change.Replace {
					one.Path = at
				}
				changes = append(changes, one)
			}
		}
	}
	if had, has := len(old.SinkFolders()) > 0, len(c.SinkFolders()) > 0; had != has && old.runsTiCDC() && c.runsTiCDC() {
		part, _ := old.Part(TiCDC)
		restart := change.Is(change.Rolling, "TiCDC's "+podsRoll+", to gain or lose the role for its buckets").At(at)
		changes = append(changes, change.Counted([]change.Change{restart}, part.Replicas(), "pod")...)
	}
	return changes
}
