package eksctl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/stackfile"
)

// unambiguous text is left to the encoder, which still quotes what would read as a number or a date.
var unambiguous = regexp.MustCompile(`^\w[\w./-]*$`)

// encode goes by way of JSON, whose tags name the keys and whose order is that of the types.
func encode(file stackfile.File) ([]byte, error) {
	decoder := json.NewDecoder(strings.NewReader(plain.JSON(file)))
	decoder.UseNumber()
	config := nextNode(decoder)
	for i := 0; i < len(config.Content); i += 2 {
		config.Content[i].Value = "shoal:" + config.Content[i].Value
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(map[string]*yaml.Node{"config": config})
	return text.Bytes(), err
}

// nextNode is nil for a null. The JSON is our own, so it has no errors.
func nextNode(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch token {
	case nil:
		return nil
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
		for decoder.More() {
			if key, content := nextNode(decoder), nextNode(decoder); content != nil {
				node.Content = append(node.Content, key, content)
			}
		}
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
		for decoder.More() {
			node.Content = append(node.Content, nextNode(decoder))
		}
		if !slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }) {
			node.Style = yaml.FlowStyle
		}
	default:
		node.Value = fmt.Sprint(token)
		if _, isText := token.(string); isText {
			node.Tag = "!!str"
			if !unambiguous.MatchString(node.Value) || slices.Contains(switches, strings.ToLower(node.Value)) {
				node.Style = yaml.DoubleQuotedStyle
			}
		}
		return node
	}
	_, _ = decoder.Token() // The closing bracket.
	return node
}
