package stackfile

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/shoal-iac/shoal/internal/base/plain"
	"github.com/shoal-iac/shoal/internal/problem"
)

// MaxFileSize is the most bytes that Parse takes. A reader can stop one byte after it.
const MaxFileSize = 1 << 20

const (
	// maxValues counts a value once for each alias that repeats it.
	maxValues  = 100_000
	maxDepth   = 32
	maxEntries = 1000
	// Pulumi hands a program its configuration in one environment variable, which Linux caps at
	// 128 KiB. The rest is left for secrets, whose size is not known offline.
	maxConfigSize = 112 << 10
)

// checkExpansion refuses a document that its aliases would make huge, without expanding them.
func checkExpansion(document *yaml.Node) error {
	sizes := map[*yaml.Node]struct{ values, bytes int }{}
	var measure func(*yaml.Node) (values, bytes int)
	measure = func(node *yaml.Node) (values, bytes int) {
		if node.Alias != nil {
			// An anchor precedes its aliases. One that holds its own is for the decoder to refuse.
			return sizes[node.Alias].values, sizes[node.Alias].bytes
		}
		values, bytes = 1, len(node.Value)
		for _, child := range node.Content {
			moreValues, moreBytes := measure(child)
			values, bytes = min(values+moreValues, maxValues+1), min(bytes+moreBytes, MaxFileSize+1)
		}
		if node.Anchor != "" {
			sizes[node] = struct{ values, bytes int }{values, bytes}
		}
		return values, bytes
	}
	if values, bytes := measure(document); values > maxValues || bytes > MaxFileSize {
		return fmt.Errorf("has more than %d values or 1 MiB of text once its aliases are expanded; use fewer aliases, or split it into several stacks", maxValues)
	}
	return nil
}

// checkSize reports whether Pulumi can hand the configuration to a program.
func checkSize(config Config, problems *problem.List) bool {
	texts := map[string]string{}
	for key, value := range config {
		if strings.HasPrefix(key, namespace) && !value.Secret {
			texts[key] = value.Text
		}
	}
	size := len(plain.JSON(texts))
	if size > maxConfigSize {
		problems.Add("", "the configuration takes %d KiB with its aliases expanded, and Pulumi can hand a program only %d KiB beside its secrets; move some sites to another stack", (size+1023)>>10, maxConfigSize>>10)
	}
	return size <= maxConfigSize
}

// checkShape refuses what is nested too deeply, and maps and lists that are too long.
func checkShape(at problem.Path, value any, depth int, problems *problem.List) {
	entries, _ := value.(map[string]any)
	items, _ := value.([]any)
	switch count := len(entries) + len(items); {
	case count > maxEntries:
		problems.Add(at, "has %d entries; keep to %d", count, maxEntries)
		return
	case count > 0 && depth == maxDepth:
		problems.Add(at, "is nested more than %d levels deep; flatten it", maxDepth)
		return
	}
	for _, key := range plain.Keys(entries) {
		checkShape(at.Key(key), entries[key], depth+1, problems)
	}
	for i, item := range items {
		checkShape(at.Index(i), item, depth+1, problems)
	}
}
