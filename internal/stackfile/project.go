package stackfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/stackfile/place"
)

// projectFile is how messages name Pulumi's project file.
const projectFile = "Pulumi.yaml"

// ParseProject reads the values that a project file gives to every stack, as Pulumi does.
func ParseProject(content []byte) (Config, error) {
	return ParseProjectDocument(place.NewDocument("", content))
}

// ParseProjectDocument is ParseProject for a caller that wants places. Each of its errors has one.
func ParseProjectDocument(document *place.Document) (Config, error) {
	top, err := decodeProject(document)
	if err != nil {
		return nil, err
	}
	declared, isMap := top[configKey].(map[string]any)
	if _, isFolder := top[configKey].(string); !isMap && !isFolder && top[configKey] != nil {
		key, _ := document.Top().Get(configKey)
		return nil, key.Errorf("has no map with text for keys under config; write each setting there like `shoal:defaults: {value: ...}`")
	}
	config, name := Config{}, projectName(document.Top())
	for _, written := range plain.Keys(declared) {
		key, err := fullKey(name, written)
		if err == nil && strings.HasPrefix(key, namespace) {
			err = config.declare(key, declared[written])
		} else if err == nil && isNearMiss(key) {
			config[key] = Value{} // Only its name matters, for a warning.
		}
		if err != nil {
			return nil, settingPlace(document, written).Errorf("%w", err)
		}
	}
	return config, nil
}

func (c Config) declare(key string, declaration any) error {
	if _, twice := c[key]; twice {
		return fmt.Errorf("has %s both with and without its prefix; keep one", key)
	}
	value, err := declaredValue(key, declaration)
	if err != nil || value == nil { // With no value, it only declares a key that each stack must set.
		return err
	}
	if c[key], err = valueOf(key, withTimesAsText(value)); err != nil {
		return err
	}
	if c[key].Secret && key == namespace+defaultsKey {
		return fmt.Errorf("has an encrypted value under %s, and only a stack has a key to decrypt with; remove it", key)
	}
	return nil
}

// ProjectName is the name that a project file gives, or else Shoal's own.
func ProjectName(project *place.Document) string { return Documents{Project: project}.ownNamespace() }

// withTimesAsText writes dates as Pulumi does for a project file, which is not as it does for a stack file.
func withTimesAsText(value any) any {
	switch value := value.(type) {
	case time.Time:
		return value.Format(time.RFC3339Nano)
	case []any:
		for i, item := range value {
			value[i] = withTimesAsText(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = withTimesAsText(item)
		}
	}
	return value
}

// projectName is the namespace of the keys that a project file writes with none.
func projectName(top place.Value) string { return cmp.Or(textAt(top, "name"), "shoal") }

// textAt is empty unless the key has a scalar.
func textAt(top place.Value, key string) (text string) {
	if value, found := top.Get(key); found {
		_ = value.Node().Decode(&text)
	}
	return text
}

func decodeProject(document *place.Document) (top map[string]any, err error) {
	const notAProjectFile = "is not a project file, which is YAML with a name and a runtime: %w"
	if document.Size() > MaxFileSize {
		return nil, document.Start().Errorf("is larger than 1 MiB, which is too large for a project file; shorten it")
	}
	roots, err := document.Parsed()
	switch {
	case len(roots) == 0 && err != nil:
		return nil, fmt.Errorf(notAProjectFile, err)
	case len(roots) == 0:
		return map[string]any{}, nil
	}
	if err := checkExpansion(roots[0]); err != nil {
		return nil, document.Start().Errorf("%w", err)
	}
	if err := roots[0].Decode(&top); err != nil {
		at, _ := document.Top().Undecodable()
		return nil, at.Errorf(notAProjectFile, err)
	}
	for _, root := range roots[1:] {
		var later struct{ Config any }
		if root.Decode(&later) == nil && later.Config != nil {
			return nil, document.At(root).Errorf(`has config in a second YAML document, which Pulumi ignores; remove the "---"`)
		}
	}
	return top, checkIndented(document, roots[0])
}

// declaredValue takes the value out of a declaration. Anything but a map is short for one with that default.
func declaredValue(key string, written any) (any, error) {
	switch {
	case written == nil:
		return nil, fmt.Errorf("has nothing under %s, which Pulumi refuses; remove the key", key)
	case holds[map[any]any](written):
		return nil, fmt.Errorf("has a key under %s that is not text, which Pulumi refuses in a project file; quote it", key)
	case holds[time.Time](written) && key == namespace+defaultsKey:
		return nil, fmt.Errorf("has a date or time under %s, which Pulumi would rewrite; quote it", key)
	}
	declaration, isMap := written.(map[string]any)
	if !isMap {
		return written, nil
	}
	for _, field := range plain.Keys(declaration) {
		if !slices.Contains([]string{"value", "default", "type", "items", "description", "secret"}, field) {
			return nil, fmt.Errorf("has %q directly under %s, which Pulumi refuses; in a project file, put a map under `value:`", field, key)
		}
	}
	switch value, fallback := declaration["value"], declaration["default"]; {
	case value != nil && fallback != nil:
		return nil, fmt.Errorf("has both value and default under %s, which Pulumi refuses; keep one", key)
	case declaration["secret"] == true && key == namespace+defaultsKey:
		return nil, fmt.Errorf("declares %s a secret, and its values go into the state in clear; remove `secret`", key)
	case value != nil:
		return value, nil
	default:
		return fallback, nil
	}
}

// holds reports whether a value is a T, or has one at any depth.
func holds[T any](value any) bool {
	if _, is := value.(T); is {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), holds[T])
	case []any:
		return slices.ContainsFunc(value, holds[T])
	}
	return false
}

// Over is a stack's configuration with its project's. Pulumi passes on the stack's value for a key, or else the
// project's, and does not say which. So a value that is the project's too counts as written there.
func (c Config) Over(project Config) Config {
	all := Config{}
	maps.Copy(all, c)
	for key, shared := range project {
		own, set := c[key]
		if !set {
			own = shared
		}
		if own.Project = shared.Text; plain.JSON(treeOf(own.Text)) == plain.JSON(treeOf(shared.Text)) {
			own.Project = own.Text
		}
		all[key] = own
	}
	return all
}
