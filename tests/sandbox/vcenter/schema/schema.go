// Package schema reads the schema of Pulumi's vSphere provider.
package schema

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

// Schema is the parts that say which properties exist.
type Schema struct {
	Provider  Resource
	Resources map[string]Resource
	Functions map[string]struct{ Inputs, Outputs Object }
	Types     map[string]Object
}

// Resource has its outputs as an Object.
type Resource struct {
	Object
	InputProperties map[string]Type
	RequiredInputs  []string
}

// Inputs are the resource's.
func (r Resource) Inputs() Object { return Object{r.InputProperties, r.RequiredInputs} }

// Object is a set of properties.
type Object struct {
	Properties map[string]Type
	Required   []string
}

// Type is a property's.
type Type struct {
	Type  string
	Ref   string `json:"$ref"`
	Items *Type
}

// Read finds the schema among the upstream files.
func Read(upstream string) (*Schema, error) {
	content, err := os.ReadFile(filepath.Join(upstream, "pulumi-vsphere", "schema.json"))
	if err != nil {
		return nil, err
	}
	var schema Schema
	return &schema, json.Unmarshal(content, &schema)
}

// Object is what a type refers to.
func (s *Schema) Object(of Type) Object { return s.Types[strings.TrimPrefix(of.Ref, "#/types/")] }

// Check lists what is wrong with some decoded JSON. A value for which unknown is true has any type.
func (s *Schema) Check(at string, object Object, values map[string]any, unknown func(any) bool) []string {
	var faults []string
	for _, key := range object.Required {
		if values[key] == nil {
			faults = append(faults, at+key+" is required")
		}
	}
	for key, value := range values {
		if property, known := object.Properties[key]; known {
			faults = append(faults, s.checkValue(at+key, property, value, unknown)...)
		} else if !strings.HasPrefix(key, "__") {
			faults = append(faults, at+key+" is not in the schema")
		}
	}
	return faults
}

func (s *Schema) checkValue(at string, want Type, value any, unknown func(any) bool) (faults []string) {
	fits := unknown(value)
	switch value := value.(type) {
	case string:
		fits = fits || want.Type == "string"
	case bool:
		fits = want.Type == "boolean"
	case float64:
		fits = want.Type == "integer"
	case []any:
		if fits = want.Type == "array"; fits {
			for _, item := range value {
				faults = append(faults, s.checkValue(at+"[]", *want.Items, item, unknown)...)
			}
		}
	case map[string]any:
		if fits = want.Type == "object"; want.Ref != "" {
			return s.Check(at+".", s.Object(want), value, unknown)
		}
	}
	if !fits {
		faults = append(faults, at+" has the wrong type")
	}
	return faults
}
