// Package schema holds the JSON Schema of a stack file. Its tests generate that, and docs/reference.md,
// from the Go types and their comments, which a binary does not have.
package schema

import _ "embed"

// JSON is the schema.
//
//go:embed stack.json
var JSON string

// Pointer is the first line of a stack file in the project's root, which leads editors to the schema.
const Pointer = "# yaml-language-server: $schema=internal/schema/stack.json\n"
