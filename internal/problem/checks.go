package problem

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// OneOf requires one of the choices.
func (l *List) OneOf(at Path, value string, choices ...string) {
	if slices.Contains(choices, value) {
		return
	}
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(choice, value) {
			l.Add(at, "%q has the wrong letter case; write %q", value, choice)
			return
		}
		quoted[i] = strconv.Quote(choice)
	}
	l.Add(at, "%q is not a choice; use %s", value, strings.Join(quoted, " or "))
}

// Match requires that a value, if there is one, has the shape of the example.
func (l *List) Match(at Path, value string, shape *regexp.Regexp, what, example string) {
	if value != "" && !shape.MatchString(value) {
		l.Add(at, "%q is not %s; write it like %q", value, what, example)
	}
}

// Require is Match for a value that must be there.
func (l *List) Require(at Path, value string, shape *regexp.Regexp, what, example string) {
	if value == "" {
		l.Add(at, "is missing; set it to %s, such as %q", what, example)
	}
	l.Match(at, value, shape, what, example)
}

// Between requires a number from low to high, both included.
func (l *List) Between(at Path, value, low, high int) {
	if value < low || value > high {
		l.Add(at, "%d is out of range; use %d to %d", value, low, high)
	}
}

// Distinct refuses a list that repeats an item.
func (l *List) Distinct(at Path, items []string) {
	for i, item := range items {
		if slices.Index(items, item) < i {
			l.Add(at, "%q is listed twice; remove one", item)
		}
	}
}

// Duration requires a positive length of time.
func (l *List) Duration(at Path, value string) {
	if length, err := time.ParseDuration(value); err != nil || length <= 0 {
		l.Add(at, `%q is not a length of time; write it like "15m" or "2h"`, value)
	}
}

// CIDR requires an IPv4 range with no host bits set.
func (l *List) CIDR(at Path, value string) (netip.Prefix, bool) {
	prefix, err := netip.ParsePrefix(value)
	switch {
	case err != nil || !prefix.Addr().Is4():
		l.Add(at, `%q is not an IPv4 range; write it like "10.20.0.0/16"`, value)
	case prefix.Masked() != prefix:
		l.Add(at, "%q has host bits set; write %q", value, prefix.Masked())
	default:
		return prefix, true
	}
	return prefix, false
}

// CIDRs requires a list of distinct IPv4 ranges.
func (l *List) CIDRs(at Path, values []string) {
	l.Distinct(at, values)
	for i, value := range values {
		l.CIDR(at.Index(i), value)
	}
}

// URL requires an HTTP address. It never repeats the value, which may hold a password.
func (l *List) URL(at Path, value string) {
	address, err := url.Parse(value)
	switch {
	case err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https"):
		l.Add(at, `is not an address; write it like "https://example.com/path"`)
	case address.User != nil:
		l.Add(at, "holds credentials, which Pulumi's state would store unencrypted; remove them")
	}
}
