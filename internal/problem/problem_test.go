package problem_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/problem"
)

// People copy these paths into shoal:allow, where they must match exactly.
func TestPathsQuoteWhatIsNoPlainWord(t *testing.T) {
	root := problem.Path("")
	for want, path := range map[problem.Path]problem.Path{
		"sites.us-west_2.eks.vpc":       root.Field("sites").Key("us-west_2").Field("eks.vpc"),
		`sysctls["net.core.somaxconn"]`: root.Key("sysctls").Key("net.core.somaxconn"),
		`tags[""]["a\"b"]`:              root.Key("tags").Key("").Key(`a"b`),
		"taints[10].effect":             root.Field("taints").Index(10).Field("effect"),
	} {
		assert.Equal(t, want, path)
	}
}

func TestAPathIsNotWithinOneThatItMerelyBeginsWith(t *testing.T) {
	for path, want := range map[problem.Path]bool{
		"sites.west": true, "sites.west.eks": true, "sites.west[0]": true,
		"sites.western": false, "sites.west-2": false, "sites": false,
	} {
		assert.Equal(t, want, path.Within("sites.west"), path)
	}
}

func TestAListGivesEachErrorOnceAndNoEchoes(t *testing.T) {
	var list problem.List
	list.Warn("risky", "is %s", "open")
	require.NoError(t, list.Err())
	assert.Equal(t, []problem.Problem{{Path: "risky", Message: "is open"}}, list.Warnings)

	list.Add("", "has no path")
	list.Add("pool.size", "is %d", -1)
	list.Add("pool.size", "is %d", -1)
	list.Add("pool.size", "is odd")
	list.Unreadable("disk", "is no map")
	list.Add("disk.size", "is missing")
	list.Add("disks", "is missing")
	assert.EqualError(t, list.Err(), "has no path\npool.size: is -1\npool.size: is odd\ndisk: is no map\ndisks: is missing")
	assert.True(t, list.Has("pool"))
	assert.False(t, list.Has("risky"))
}

func TestChecks(t *testing.T) {
	digits := regexp.MustCompile(`^\d+$`)
	for name, c := range map[string]struct {
		check func(l *problem.List, value string)
		// remedies has part of the one error for each value, or nothing for a sound one.
		remedies map[string]string
	}{
		"OneOf": {func(l *problem.List, v string) { l.OneOf("key", v, "perZone", "single") },
			map[string]string{"single": "", "perzone": `write "perZone"`, "none": `"perZone" or "single"`, "": `"perZone" or "single"`}},
		"Match": {func(l *problem.List, v string) { l.Match("key", v, digits, "a number", "12") },
			map[string]string{"7": "", "": "", "100%s": `"12"`}},
		"Require": {func(l *problem.List, v string) { l.Require("key", v, digits, "a number", "12") },
			map[string]string{"7": "", "": "missing", "x": `"12"`}},
		"Between": {func(l *problem.List, v string) { l.Between("key", len(v), 1, 2) },
			map[string]string{"": "1 to 2", "a": "", "ab": "", "abc": "1 to 2"}},
		"Duration": {func(l *problem.List, v string) { l.Duration("key", v) },
			map[string]string{"1h30m": "", "0s": `"15m"`, "-1m": `"15m"`, "15": `"15m"`}},
		"CIDRs": {func(l *problem.List, v string) { l.CIDRs("key", []string{"192.0.2.0/24", v}) },
			map[string]string{"0.0.0.0/0": "", "10.1.0.1/16": `"10.1.0.0/16"`, "10.0.0.1": "IPv4", "fd00::/8": "IPv4", "192.0.2.0/24": "twice"}},
		"URL": {func(l *problem.List, v string) { l.URL("key", v) },
			map[string]string{"http://example.com:9000/a": "", "example.com": "https://", "https://": "https://", "file://example.com": "https://"}},
	} {
		for value, remedy := range c.remedies {
			t.Run(name+" "+value, func(t *testing.T) {
				var list problem.List
				c.check(&list, value)
				if remedy == "" {
					require.NoError(t, list.Err())
					return
				}
				require.Len(t, list.Errors, 1)
				assert.True(t, list.Has("key"))
				assert.Contains(t, list.Errors[0].Message, remedy)
				assert.NotContains(t, list.Errors[0].Message, "%!")
			})
		}
	}
}

func TestARefusedAddressNeverShowsItsPassword(t *testing.T) {
	for _, address := range []string{"https://me:sesame@example.com", "ftp://me:sesame@example.com", "https://me:sesame%@example.com"} {
		var list problem.List
		list.URL("key", address)
		require.Error(t, list.Err(), address)
		assert.NotContains(t, list.Err().Error(), "sesame")
	}
}
