package edit

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/credential"
	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/stackfile"
	"github.com/shoal-iac/shoal/internal/stackfile/place"
)

// A tree is what JSON decodes to, with nil for a key that has no value, and with a few kinds of leaf more.
type (
	block = map[string]any
	// off is a switch that is false by default, and so is not worth listing in a block.
	off struct{}
	// hidden is a credential. It is compared, and never shown.
	hidden struct{ value any }
)

// treeOfFile also knows that an adopted database keeps whatever it has of a switch that its file leaves out.
func treeOfFile(file stackfile.File) any {
	tree := treeOf(reflect.ValueOf(file))
	for name, site := range file.Sites {
		for database, spec := range site.TidbClusters {
			if spec.Adopt == nil {
				continue
			}
			for _, key := range [][2]string{{"tls", "internal"}, {"tls", "clients"}, {"backup", "log"}} {
				switches, _ := lookUp(tree, []string{"sites", name, "tidbClusters", database, key[0]}).(block)
				if slices.Contains(file.Stated(name, database).Off, problem.Path(key[0]).Field(key[1])) && switches != nil {
					switches[key[1]] = false
					delete(switches, leftOut)
				} else if isImplied(switches[key[1]]) {
					delete(switches, key[1])
				}
			}
		}
	}
	return tree
}

// treeOf reads a value of one of the file's types. Only free-form keys are judged by their names, because those
// of Shoal's own that sound secret, such as credentials, only name a secret.
func treeOf(value reflect.Value) any {
	switch value.Kind() {
	case reflect.Pointer:
		if value.IsNil() {
			return nil
		} else if value.Elem().Kind() == reflect.Bool {
			return value.Elem().Bool()
		}
		return treeOf(value.Elem())
	case reflect.Struct:
		return blockOf(value)
	case reflect.Map:
		if kind := value.Type().Elem().Kind(); kind == reflect.Interface || kind == reflect.String {
			return freeForm("", plain.Tree(value.Interface()), false)
		}
		entries := block{}
		for key, item := range value.Seq2() {
			entries[key.String()] = treeOf(item)
		}
		return entries
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = treeOf(value.Index(i))
		}
		return items
	case reflect.Bool:
		if !value.Bool() {
			return off{}
		}
		return true
	case reflect.String:
		return value.String()
	}
	return json.Number(strconv.FormatInt(value.Int(), 10))
}

func blockOf(value reflect.Value) block {
	entries := block{}
	for _, field := range change.Fields(value.Type()) {
		item := value.FieldByIndex(field.Index)
		held := reflect.Indirect(item)
		isEmpty := item.IsZero() || (held.Kind() == reflect.Map || held.Kind() == reflect.Slice) && held.Len() == 0
		if !isEmpty || item.Kind() == reflect.Bool || item.Kind() == reflect.Struct || !strings.Contains(string(field.Tag), ",omit") {
			entries[field.Key] = treeOf(item)
		}
		if inner, isBlock := entries[field.Key].(block); isBlock && isEmpty && item.Kind() == reflect.Struct {
			inner[leftOut] = off{}
		}
	}
	return entries
}

// leftOut marks a block that the file lacks, and that is in the tree only for its switches.
const leftOut = "\x00"

// isImplied reports whether a tree is what leaving its key out amounts to.
func isImplied(tree any) bool {
	entries, _ := tree.(block)
	return tree == any(off{}) || entries[leftOut] == any(off{})
}

// encoded is a tree as a reader may see it.
func encoded(tree any) json.RawMessage { return json.RawMessage(plain.JSON(shown(tree))) }

func shown(tree any) any {
	switch tree := tree.(type) {
	case off:
		return false
	case hidden:
		return credential.Hidden
	case document:
		return tree.shown()
	case string:
		return credential.InValue(tree)
	case []any:
		items := make([]any, len(tree))
		for i, item := range tree {
			items[i] = shown(item)
		}
		return items
	case block:
		entries := block{}
		for key, item := range tree {
			if !isImplied(item) {
				entries[credential.InValue(key)] = shown(item)
			}
		}
		return entries
	}
	return tree
}

func keysOf(path problem.Path) []string {
	keys, _ := place.Steps(path)
	return keys
}

func lookUp(tree any, keys []string) any {
	for _, key := range keys {
		switch outer := tree.(type) {
		case block:
			tree = outer[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(outer) {
				return nil
			}
			tree = outer[i]
		default:
			return nil
		}
	}
	return tree
}
