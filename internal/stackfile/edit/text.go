package edit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/shoal-iac/shoal/internal/base/credential"
	"github.com/shoal-iac/shoal/internal/base/plain"
)

const (
	// maxValue is the most characters of one value in a line.
	maxValue = 80
	// maxItems is the most items that a remark names as taken out of a list, or as put in.
	maxItems = 6

	unset = "(unset)"
)

// Lines gives a line of plain text for each entry that differs. Long values are cut.
func (r Row) Lines() []string {
	var lines []string
	if r.Summary != "" && isNull(r.New) {
		lines = append(lines, "was "+r.Summary)
	} else if r.Summary != "" {
		lines = append(lines, r.Summary)
	}
	for _, value := range r.Values {
		if name := r.Key(value); name != "" {
			lines = append(lines, name+": "+value.String())
		} else {
			lines = append(lines, value.String())
		}
	}
	return lines
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// Key is a value's path without the keys that it shares with the row's. It is empty for the row's own value.
func (r Row) Key(value Value) string {
	path, row := value.Path, r.Path
	for !path.Within(row) && row != "" {
		row = row.Parent()
	}
	return strings.TrimPrefix(string(path[len(row):]), ".")
}

// String gives the two sides, or else the remark.
func (v Value) String() string {
	from, to, remark := v.Sides()
	return cmp.Or(remark, from+" → "+to)
}

// Sides gives the old and the new value as short text. Where those would not show the difference, it gives a
// remark instead, such as what is taken out of a long list and what is put in.
func (v Value) Sides() (from, to, remark string) {
	old, _ := plain.Decode[any](string(v.Old)) // What is missing is nil.
	now, _ := plain.Decode[any](string(v.New))
	from, to = inline(old), inline(now)
	if equal(old, now) {
		if strings.Contains(from, credential.Hidden) {
			return "", "", cut(from, 0) + " (a hidden value changes)"
		}
		return "", "", "only its layout changes"
	}
	if from == to { // Such as a number that is put in quotes.
		from, to = plain.JSON(old), plain.JSON(now)
	}
	if before, after, ok := both[[]any](itemsOf(old), itemsOf(now)); ok && len(from)+len(to) > maxValue && len(before) > 0 && len(after) > 0 {
		return "", "", listed(before, after)
	}
	shared := sharedKeys(strings.Split(from, ""), strings.Split(to, ""))
	return cut(from, shared), cut(to, shared), ""
}

// itemsOf takes text of several lines for a list.
func itemsOf(value any) any {
	text, _ := value.(string)
	if !strings.Contains(strings.TrimSpace(text), "\n") {
		return value
	}
	var lines []any
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func listed(old, now []any) string {
	gone, come := unmatched(old, now), unmatched(now, old)
	if len(gone)+len(come) == 0 {
		return "the order changes"
	}
	some := func(verb string, items []any, places []int) string {
		if len(places) == 0 {
			return ""
		}
		var texts []string
		for _, i := range places[:min(len(places), maxItems)] {
			texts = append(texts, cut(inline(items[i]), 0))
		}
		if more := len(places) - len(texts); more > 0 {
			texts = append(texts, fmt.Sprintf("%d more", more))
		}
		return verb + " [" + strings.Join(texts, ", ") + "]"
	}
	return joined(", ", some("removes", old, gone), some("adds", now, come))
}

// cut shortens a long text, and keeps the character at the place given, where it starts to differ from another.
func cut(text string, place int) string {
	letters := []rune(text)
	if len(letters) <= maxValue {
		return text
	}
	if start := min(place-maxValue/4, len(letters)-maxValue+1); place >= maxValue-maxValue/4 {
		letters = slices.Concat([]rune("…"), letters[start:])
	}
	if len(letters) > maxValue {
		letters = append(letters[:maxValue-1], '…')
	}
	return string(letters)
}

// inline writes a value much as YAML does in one line.
func inline(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return unset
	case string:
		isOdd := func(r rune) bool { return !unicode.IsPrint(r) }
		if value == "" || value == unset || value != strings.TrimSpace(value) || strings.ContainsFunc(value, isOdd) {
			return strconv.Quote(value)
		}
		return value
	case []any:
		for _, item := range value {
			parts = append(parts, inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case block:
		for _, key := range plain.Keys(value) {
			parts = append(parts, inline(key)+": "+inline(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}
