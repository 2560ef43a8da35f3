package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"
)

// scratchProject is the project file without the runtime's options, since the program is prebuilt.
func scratchProject(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	project, err := parseMapping(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	remove(project, "main")
	set(project, "runtime", text("go"))
	return yaml.Marshal(project)
}

// scratchStackFile points a stack file at the sandbox's passphrase and sources. It edits YAML nodes,
// so that every scalar keeps its spelling: an unquoted 1.30 must reach Pulumi as the user wrote it.
func (s *Stack) scratchStackFile(ctx context.Context, file []byte) ([]byte, error) {
	root, err := parseMapping(file)
	if err != nil {
		return nil, fmt.Errorf("reading the stack file: %w", err)
	}
	remove(root, "secretsprovider")
	remove(root, "encryptedkey")
	set(root, "encryptionsalt", text(s.salt))

	config := remove(root, "config")
	if config == nil || config.Kind != yaml.MappingNode {
		config = &yaml.Node{Kind: yaml.MappingNode}
	}
	sources := s.sandbox.sources
	locations := &yaml.Node{Kind: yaml.MappingNode}
	set(locations, "charts", text(sources.Charts))
	set(locations, "tidbCrds", text(sources.TidbCRDs))
	set(config, "shoal:sources", locations)
	set(root, "config", config)
	if err := s.prepare(ctx, config); err != nil {
		return nil, err
	}
	return yaml.Marshal(root)
}

func readSalt(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var file struct{ EncryptionSalt string }
	err = yaml.Unmarshal(data, &file)
	return file.EncryptionSalt, err
}

func parseMapping(data []byte) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the file is not a YAML mapping")
	}
	return document.Content[0], nil
}

// child follows keys and aliases down from a node, and returns nil where they end.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if len(keys) == 0 {
		return node
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == keys[0] {
			return child(node.Content[i+1], keys[1:]...)
		}
	}
	return nil
}

// decode reads what it can. A value of the wrong type is for the program to refuse.
func decode(node *yaml.Node, into any) error {
	var wrongType *yaml.TypeError
	if err := node.Decode(into); err != nil && !errors.As(err, &wrongType) {
		return err
	}
	return nil
}

// remove takes a key out of a mapping and returns its value, or nil.
func remove(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			value := mapping.Content[i+1]
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
			return value
		}
	}
	return nil
}

func set(mapping *yaml.Node, key string, value *yaml.Node) {
	remove(mapping, key)
	mapping.Content = append(mapping.Content, text(key), value)
}

func text(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// mappingAt is child for what must be a mapping.
func mappingAt(node *yaml.Node, keys ...string) *yaml.Node {
	if found := child(node, keys...); found != nil && found.Kind == yaml.MappingNode {
		return found
	}
	return nil
}

// ensure gives the mapping under a key, and puts an empty one there if need be.
func ensure(mapping *yaml.Node, key string) *yaml.Node {
	if mappingAt(mapping, key) == nil {
		set(mapping, key, &yaml.Node{Kind: yaml.MappingNode})
	}
	return child(mapping, key)
}
