package compat

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// schema is the part of JSON Schema that says which keys there are.
type schema struct {
	Ref                  string             `json:"$ref"`
	Definitions          map[string]*schema `json:"$defs"`
	Properties           map[string]*schema `json:"properties"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	Items                *schema            `json:"items"`
}

// UnmarshalJSON also takes true and false, which are schemas with no keys.
func (s *schema) UnmarshalJSON(text []byte) error {
	if text[0] != '{' {
		return nil
	}
	type fields schema
	return json.Unmarshal(text, (*fields)(s))
}

// keysOf lists each key by its path in a stack file. The definitions are named after Go types, which may be renamed.
func keysOf(t *testing.T, text string) []string {
	var top schema
	require.NoError(t, json.Unmarshal([]byte(text), &top))
	var keys []string
	var walk func(path string, at *schema)
	walk = func(path string, at *schema) {
		if at == nil {
			return
		}
		walk(path, top.Definitions[strings.TrimPrefix(at.Ref, "#/$defs/")])
		walk(path+".*", at.AdditionalProperties)
		walk(path+"[]", at.Items)
		for name, property := range at.Properties {
			keys = append(keys, path+"."+name)
			walk(path+"."+name, property)
		}
	}
	walk("config", top.Properties["config"])
	return keys
}
