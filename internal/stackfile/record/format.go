package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// laterKeys says how releases behaved before a key was stored. A key needs a line here only if that
// behaviour differs from the key's zero value. For example:
//
//	{format: 2, in: reflect.TypeFor[nodespec.Kubelet](), key: "imageGcPercent", was: 85}
//
// Never give a record today's defaults instead. That would hide a default that has changed.
var laterKeys = history{}

type history []laterKey

// laterKey is a key that records of earlier formats can lack.
type laterKey struct {
	// format is the first that stores the key. From then on, a missing key has its zero value.
	format int
	// in is the struct that declares the key.
	in  reflect.Type
	key string
	// was is the value that earlier releases behaved as.
	was any
	// platform limits the line to one platform's sites. Empty means all.
	platform string
}

// Format is the format of the records that this Shoal writes.
func Format() int { return laterKeys.format() }

func (h history) format() int {
	format := 1
	for _, one := range h {
		format = max(format, one.format)
	}
	return format
}

// ReadSite reads the record of the site at a path.
func ReadSite(path, text string) (stackfile.Site, error) {
	one, err := laterKeys.read(path, text, nil)
	if err != nil {
		return stackfile.Site{}, err
	}
	if one.Site == nil {
		return stackfile.Site{}, unreadable(path, errors.New("it holds no site"))
	}
	return *one.Site, nil
}

// read gives a record the keys that its release lacked. sites tells which platform a pool or a database is on.
func (h history) read(path, text string, sites map[string]stackfile.Site) (Record, error) {
	one, err := plain.Decode[Record](text)
	if one.Format > h.format() {
		return one, fmt.Errorf("%s was deployed by a later Shoal, with records of format %d; upgrade this checkout", path, one.Format)
	}
	if err != nil {
		return one, unreadable(path, err)
	}
	platform := sites[one.Owner].Facts().Key
	if one.Site != nil {
		platform = one.Site.Facts().Key
	}
	tree, _ := plain.Decode[any](text) // It has just been decoded.
	for _, key := range h {
		if one.Format < key.format && (key.platform == "" || key.platform == platform) {
			key.fill(tree, reflect.TypeFor[Record]())
		}
	}
	// Dropping a stored key would make the guard compare the file with something that was never deployed.
	decoder := json.NewDecoder(strings.NewReader(plain.JSON(tree)))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	var filled Record
	if err := decoder.Decode(&filled); err != nil {
		return filled, unreadable(path, err)
	}
	return filled, nil
}

func unreadable(path string, cause error) error {
	return fmt.Errorf("the record of %s cannot be read (%w); use the Shoal that deployed this stack, or a later one", path, cause)
}

// fill adds the key wherever it is missing in the JSON of a value of that type.
func (k laterKey) fill(value any, of reflect.Type) {
	entries, _ := value.(map[string]any)
	items, _ := value.([]any)
	switch of.Kind() {
	case reflect.Pointer:
		k.fill(value, of.Elem())
	case reflect.Slice:
		for _, item := range items {
			k.fill(item, of.Elem())
		}
	case reflect.Map:
		for _, item := range entries {
			k.fill(item, of.Elem())
		}
	case reflect.Struct:
		if entries != nil { // An optional block that is absent stays absent.
			k.fillStruct(entries, of)
		}
	}
}

func (k laterKey) fillStruct(entries map[string]any, of reflect.Type) {
	for _, field := range change.Fields(of) {
		owner := of
		if embedding := field.Index[:len(field.Index)-1]; len(embedding) > 0 {
			owner = of.FieldByIndex(embedding).Type
		}
		if _, stored := entries[field.Key]; !stored && owner == k.in && field.Key == k.key {
			entries[field.Key] = k.was
		} else if !stored && field.Type.Kind() == reflect.Struct {
			entries[field.Key] = map[string]any{} // A record leaves out a struct that is all zero.
		}
		k.fill(entries[field.Key], field.Type)
	}
}
