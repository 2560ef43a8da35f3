// Package problem collects everything that is wrong with an input, each under its path.
package problem

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path locates a value, such as sites.west.nodePools.system.size.
type Path string

var plainKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// Key is the path of one entry of a map or struct. A key that is not a plain word is quoted.
func (p Path) Key(key string) Path {
	if !plainKey.MatchString(key) {
		return p + Path("["+strconv.Quote(key)+"]")
	}
	return p.Field(key)
}

// Field is the path of a field, or of several joined by dots.
func (p Path) Field(fields string) Path {
	if p == "" {
		return Path(fields)
	}
	return p + "." + Path(fields)
}

// Index is the path of one item of a list.
func (p Path) Index(i int) Path { return p + Path("["+strconv.Itoa(i)+"]") }

// Parent cuts p at its last dot or bracket, even inside a quoted key. Repeated, it passes every path above p and ends at "".
func (p Path) Parent() Path { return p[:max(0, strings.LastIndexAny(string(p), ".["))] }

// Within reports whether p is outer or lies below it.
func (p Path) Within(outer Path) bool {
	rest, ok := strings.CutPrefix(string(p), string(outer))
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Problem is one finding. Its message gives the remedy.
type Problem struct {
	Path    Path
	Message string
}

func (p Problem) String() string {
	if p.Path == "" {
		return p.Message
	}
	return string(p.Path) + ": " + p.Message
}

// List gathers errors and warnings. The zero value is empty.
type List struct {
	Errors, Warnings []Problem

	unreadable []Path
	// tolerable has the value behind each error that Disallow recorded.
	tolerable map[Problem]disallowed
}

// Add records an error.
func (l *List) Add(at Path, format string, args ...any) {
	found := Problem{at, fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(l.unreadable, at.Within) && !slices.Contains(l.Errors, found) {
		l.Errors = append(l.Errors, found)
	}
}

// Unreadable records that a value could not be decoded. Later errors within it would only
// describe the zero value left in its place, so they are dropped.
func (l *List) Unreadable(at Path, format string, args ...any) {
	l.Add(at, format, args...)
	l.unreadable = append(l.unreadable, at)
}

// Has reports whether there is an error at the path, or below it. It leaves out those of Disallow, whose values
// other rules can still use.
func (l *List) Has(at Path) bool {
	return slices.ContainsFunc(l.Errors, func(found Problem) bool {
		_, usable := l.tolerable[found]
		return !usable && found.Path.Within(at)
	})
}

// Warn records something that is allowed but deserves a look.
func (l *List) Warn(at Path, format string, args ...any) {
	l.Warnings = append(l.Warnings, Problem{at, fmt.Sprintf(format, args...)})
}

// Err has one line per error, or is nil.
func (l *List) Err() error {
	errs := make([]error, len(l.Errors))
	for i, found := range l.Errors {
		errs[i] = errors.New(found.String())
	}
	return errors.Join(errs...)
}
