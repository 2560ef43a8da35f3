package charts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

type valuesSchema struct {
	Properties           map[string]valuesSchema `json:"properties,omitempty"`
	AdditionalProperties bool                    `json:"additionalProperties"`
}

// operatorValuesSchema makes Helm refuse a key that the real chart would silently ignore.
func operatorValuesSchema(upstream string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(upstream, TidbOperator, "values.yaml"))
	if err != nil {
		return nil, err
	}
	var defaults map[string]any
	if err := yaml.Unmarshal(data, &defaults); err != nil {
		return nil, fmt.Errorf("read the operator's values.yaml: %w", err)
	}
	return json.Marshal(schemaOf("", defaults))
}

// schemaOf leaves open what the chart passes on whole: resources, and maps with no default entry.
func schemaOf(key string, value any) valuesSchema {
	fields, _ := value.(map[string]any)
	if len(fields) == 0 || key == "resources" {
		return valuesSchema{AdditionalProperties: true}
	}
	schema := valuesSchema{Properties: map[string]valuesSchema{}}
	for name, field := range fields {
		schema.Properties[name] = schemaOf(name, field)
	}
	return schema
}
