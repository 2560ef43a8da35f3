// Package names makes the names of cloud resources.
//
// A deployed resource is replaced when its name changes, so what this package returns for a given
// input can never change.
package names

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

// Hash is eight hex digits that stand for the values.
func Hash(values ...any) string {
	sum := sha256.Sum256([]byte(plain.JSON(values)))
	return hex.EncodeToString(sum[:4])
}

// Scope keeps one stack's names apart from another's.
type Scope struct {
	Project string `json:"project"`
	Stack   string `json:"stack"`
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// Cloud names a resource in at most limit characters. The name ends in a hash of the scope, the
// resource's own name and its identity: the fields that cannot change without a replacement.
func (s Scope) Cloud(limit int, name string, identity ...any) string {
	return shorten(limit, s.Project+"-"+s.Stack+"-"+name, Hash(s, name, identity))
}

// Local names a resource inside one whose name already holds the scope. It starts with a letter.
func Local(limit int, name string, identity ...any) string {
	return shorten(limit, cmp.Or(strings.TrimLeft(name, "0123456789-_."), "x"), Hash(name, identity))
}

func shorten(limit int, name, hash string) string {
	readable := separators.ReplaceAllString(strings.ToLower(name), "-")
	readable = readable[:min(len(readable), limit-len(hash)-1)]
	return strings.Trim(readable, "-") + "-" + hash
}
