package tidbspec

import (
	"cmp"
	"slices"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
)

const lowerIsRefused = "A lower number is refused."

// SQLImpact says what editing each field of a SQL does. It is for Shoal's own packages.
func SQLImpact() change.Table[SQL] {
	return change.Table[SQL]{
		"databases": {Impact: change.Create, Reason: "the database is created, unless it exists", Cases: "Taking a name out drops that database, and is a `delete`."},
		"users":     {Impact: change.Create, Reason: "the account is created, with a generated password", Cases: "Taking a user out drops its accounts and its Secret, and gets a warning."},
		"variables": {Impact: change.InPlace, Reason: "the variables are set, and one that was taken out goes back to TiDB's default; open connections may keep the old values"},
		"rootRotation": {Impact: change.InPlace, Reason: "root gets a new password, and the old one stops working", Cases: lowerIsRefused,
			Override: func(old, now SQL) change.Verdict { return lowersRotation(old.RootRotation, now.RootRotation) }},
	}
}

// UserImpact says what editing each field of a User does. It is for Shoal's own packages.
func UserImpact() change.Table[User] {
	return change.Table[User]{
		"grants": {Impact: change.InPlace, Reason: "new privileges are granted, and those that were taken out are revoked"},
		"secret": {Impact: change.InPlace, Reason: "the login is written to the Secret that is named now, and any earlier one is deleted",
			Cases: "A Secret that Shoal did not make is refused."},
		"rotation": {Impact: change.InPlace, Reason: "the user's other account gets a new password and takes over; the present login works until the next rotation", Cases: lowerIsRefused,
			Override: func(old, now User) change.Verdict { return lowersRotation(old.Rotation, now.Rotation) }},
	}
}

func lowersRotation(old, now int) change.Verdict {
	if now < old {
		return change.Is(change.Refused, "an earlier password cannot come back; keep %d, or raise it to get a new one", old)
	}
	return change.Verdict{}
}

// compareSQL gives each database and user a verdict of its own, so that an allowance covers only one.
func (c Cluster) compareSQL(at problem.Path, earlier Cluster) []change.Change {
	old, now, table := *cmp.Or(earlier.SQL, &SQL{}), *cmp.Or(c.SQL, &SQL{}), SQLImpact()
	if c.SQL == nil { // Root keeps its password.
		old.RootRotation = 0
	}
	changes := table.Compare(at, SQL{Variables: old.Variables, RootRotation: old.RootRotation}, SQL{Variables: now.Variables, RootRotation: now.RootRotation})
	added := func(key, name string) {
		changes = append(changes, change.Is(table[key].Impact, "%s", table[key].Reason).At(at.Field(key).Key(name)))
	}
	for _, name := range now.Databases {
		if !containsFold(old.Databases, name) {
			added("databases", name)
		}
	}
	for _, name := range old.Databases {
		at := at.Field("databases").Key(name)
		if !containsFold(now.Databases, name) {
			changes = append(changes, c.dropsDatabase(earlier).At(at))
		} else if !slices.Contains(now.Databases, name) {
			changes = append(changes, change.Is(change.Refused, "TiDB cannot rename a database, not even to another letter case; keep %q", name).At(at))
		}
	}
	for _, name := range plain.Keys(old.Users, now.Users) {
		before, existed := old.Users[name]
		after, exists := now.Users[name]
		switch at := at.Field("users").Key(name); {
		case !existed:
			added("users", name)
		case !exists:
			changes = append(changes, change.Verdict{Impact: change.Delete, Reason: "its accounts are dropped, so nobody can log in with them any more", LosesNoData: true, Warn: true}.At(at))
		default:
			changes = append(changes, UserImpact().Compare(at, before, after)...)
		}
	}
	return changes
}

// dropsDatabase minds that TiCDC sends the DROP on, and that a changefeed is removed only at the end of an update.
func (c Cluster) dropsDatabase(earlier Cluster) change.Verdict {
	const dropped = "the database is dropped, with all its tables"
	for _, name := range plain.Keys(earlier.Changefeeds) {
		if _, stays := c.Changefeeds[name]; !stays {
			return change.Is(change.Refused, "the changefeed %s would still be running, and could drop the database in its sink too; remove the changefeed in one update, and the database in the next", name)
		}
	}
	if len(c.Changefeeds) > 0 {
		return change.Is(change.Delete, dropped+", also in the sink of any changefeed that has them")
	}
	return change.Is(change.Delete, dropped)
}
