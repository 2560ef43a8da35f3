// Package plain converts plain values, which hold nothing that JSON cannot.
package plain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// JSON encodes a value, with map keys sorted. A value that is not plain is a bug, and panics.
func JSON(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%T is not a plain value: %v", value, err))
	}
	return string(encoded)
}

// Decode reads JSON. Untyped numbers become json.Number, so that integers stay integers.
func Decode[T any](text string) (T, error) {
	var value T
	decoder := json.NewDecoder(bytes.NewReader([]byte(text)))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

// Convert reads one value as another type of the same JSON shape.
func Convert[T any](value any) (T, error) { return Decode[T](JSON(value)) }

// Clone copies a value deeply.
func Clone[T any](value T) T {
	copied, _ := Convert[T](value) // A type always decodes its own encoding.
	return copied
}

// Tree gives a struct as nested maps.
func Tree(value any) map[string]any {
	tree, _ := Convert[map[string]any](value) // Structs encode as objects.
	return tree
}

// Merge lays patch over tree in place: maps merge, and anything else replaces.
func Merge(tree, patch map[string]any) {
	for key, value := range patch {
		inner, isMap := value.(map[string]any)
		if existing, wasMap := tree[key].(map[string]any); isMap && wasMap {
			Merge(existing, inner)
		} else {
			tree[key] = Clone(value)
		}
	}
}

// At follows keys into a tree, and is nil where they lead nowhere.
func At(tree map[string]any, keys ...string) any {
	var value any = tree
	for _, key := range keys {
		inner, _ := value.(map[string]any)
		value = inner[key]
	}
	return value
}

// Keys lists the keys of the maps, sorted and once each.
func Keys[V any](all ...map[string]V) []string {
	var keys []string
	for _, one := range all {
		keys = slices.AppendSeq(keys, maps.Keys(one))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Union is a new map with every entry; later maps win.
func Union(all ...map[string]string) map[string]string {
	union := map[string]string{}
	for _, one := range all {
		maps.Copy(union, one)
	}
	return union
}

// Deref is the value behind a pointer, or the zero value for nil.
func Deref[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
