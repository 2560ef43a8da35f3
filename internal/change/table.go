package change

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// Row says what editing one field of a T does.
type Row[T any] struct {
	Impact Impact
	Reason string
	Warn   bool
	// Override gives the verdict in the special cases, which Cases describes for the docs, in whole sentences.
	Override func(old, now T) Verdict
	Cases    string
	// Delegated hands the field, and all below it, to another table.
	Delegated bool
	// Unsupported marks a field that this platform cannot honour, and says what to do instead.
	Unsupported string
}

// Table has a row for each field of T, by its dotted path. An optional block also has a row of its
// own, for being added or removed.
type Table[T any] map[string]Row[T]

// Compare gives a verdict for every field that differs.
func (t Table[T]) Compare(at problem.Path, old, now T) []Change {
	var changes []Change
	for _, field := range t.differing("", reflect.ValueOf(old), reflect.ValueOf(now)) {
		row := t[string(field)]
		verdict := Verdict{Impact: row.Impact, Reason: row.Reason, Warn: row.Warn}
		if row.Impact == "" {
			verdict = Is(Refused, "Shoal does not know what editing this does; please report it")
		} else if row.Override != nil {
			if special := row.Override(old, now); special.Impact != "" {
				verdict = special
			}
		}
		changes = append(changes, verdict.At(at.Field(string(field))))
	}
	return changes
}

// RefuseUnsupported reports each field that is set although the platform cannot honour it. A field
// with no row counts as one, because nobody has decided what it does on this platform.
func (t Table[T]) RefuseUnsupported(at problem.Path, value T, problems *problem.List) {
	for _, field := range t.set("", reflect.ValueOf(value)) {
		if row := t[string(field)]; row.Impact == "" {
			problems.Unreadable(at.Field(string(field)), "%s", cmp.Or(row.Unsupported, "is not supported on this platform; remove it"))
		}
	}
}

// set lists the fields and optional blocks that have a value.
func (t Table[T]) set(at problem.Path, value reflect.Value) []problem.Path {
	switch {
	case t[string(at)].Delegated, value.IsZero(), isEmpty(value):
		return nil
	case isBlock(value.Type()):
		return append([]problem.Path{at}, t.set(at, value.Elem())...)
	case value.Kind() != reflect.Struct:
		return []problem.Path{at}
	}
	var paths []problem.Path
	for _, field := range Fields(value.Type()) {
		paths = append(paths, t.set(at.Field(field.Key), value.FieldByIndex(field.Index))...)
	}
	return paths
}

func (t Table[T]) differing(at problem.Path, old, now reflect.Value) []problem.Path {
	switch {
	case t[string(at)].Delegated:
		return nil
	case old.Kind() == reflect.Struct:
		var paths []problem.Path
		for _, field := range Fields(old.Type()) {
			paths = append(paths, t.differing(at.Field(field.Key), old.FieldByIndex(field.Index), now.FieldByIndex(field.Index))...)
		}
		return paths
	case isBlock(old.Type()) && !old.IsNil() && !now.IsNil():
		return t.differing(at, old.Elem(), now.Elem())
	case isEmpty(old) && isEmpty(now), reflect.DeepEqual(old.Interface(), now.Interface()), plain.JSON(old.Interface()) == plain.JSON(now.Interface()):
		return nil
	}
	return []problem.Path{at}
}

func isBlock(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

// isEmpty looks behind the pointer to a list, which is there only to keep its struct comparable.
func isEmpty(value reflect.Value) bool {
	if value.Kind() == reflect.Pointer && value.Type().Elem().Kind() == reflect.Slice {
		return value.IsNil() || value.Elem().Len() == 0
	}
	return (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
}

// Entry is a row as the docs show it. Its Impact is empty where the table has no row.
type Entry struct {
	Field         problem.Path
	Impact        Impact
	Reason, Cases string
}

// Entries lists every field of T that the table answers for, in the order of the type.
func (t Table[T]) Entries() []Entry { return t.entries("", reflect.TypeFor[T]()) }

func (t Table[T]) entries(at problem.Path, of reflect.Type) []Entry {
	row := t[string(at)]
	if row.Delegated || row.Unsupported != "" {
		return nil
	}
	var entries []Entry
	if of.Kind() != reflect.Struct {
		entries = append(entries, Entry{at, row.Impact, row.Reason, row.Cases})
		if !isBlock(of) {
			return entries
		}
		of = of.Elem()
	}
	for _, field := range Fields(of) {
		entries = append(entries, t.entries(at.Field(field.Key), field.Type)...)
	}
	return entries
}

// Field is a struct field with its key in the stack file.
type Field struct {
	reflect.StructField
	Key string
}

// knownFields has the result of Fields for each type.
var knownFields sync.Map

// Fields lists a struct's keys, those of embedded structs included. Its callers share the list, and must not change it.
func Fields(of reflect.Type) []Field {
	if known, found := knownFields.Load(of); found {
		return known.([]Field)
	}
	var fields []Field
	for _, field := range reflect.VisibleFields(of) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key != "" && key != "-" {
			fields = append(fields, Field{field, key})
		}
	}
	fields = slices.Clip(fields)
	knownFields.Store(of, fields)
	return fields
}
