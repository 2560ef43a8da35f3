package schema_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/change"
)

const root, module = "../..", "github.com/shoal-iac/shoal"

// meaning is what a field's comment says, in the parts that it may have after its prose.
type meaning struct {
	prose, fallback string
	required        bool
	choices         []any
}

var (
	fallbackPart = regexp.MustCompile(` Default: (.*)\.$`)
	choicesPart  = regexp.MustCompile(`One of ("[^.]*")\.`)
	quoted       = regexp.MustCompile(`"([^"]*)"`)
)

// commentsOf has the comment of each field of a package, by "Type.Field".
func commentsOf(t *testing.T, pkg string) map[string]string {
	files, err := filepath.Glob(filepath.Join(root, strings.TrimPrefix(pkg, module), "*.go"))
	require.NoError(t, err)
	comments := map[string]string{}
	for _, path := range files {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			spec, isType := node.(*ast.TypeSpec)
			if !isType {
				continue
			}
			if fields, isStruct := spec.Type.(*ast.StructType); isStruct {
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						comments[spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
					}
				}
			}
		}
	}
	return comments
}

// sources reads each package once.
type sources map[string]map[string]string

func (s sources) meaningOf(t *testing.T, in reflect.Type, field change.Field) meaning {
	owner := in
	if embedding := field.Index[:len(field.Index)-1]; len(embedding) > 0 {
		owner = in.FieldByIndex(embedding).Type
	}
	if s[owner.PkgPath()] == nil {
		s[owner.PkgPath()] = commentsOf(t, owner.PkgPath())
	}
	text := s[owner.PkgPath()][owner.Name()+"."+field.Name]
	assert.True(t, strings.HasPrefix(text, field.Name+" "), "%s.%s needs a comment that starts with its name", owner, field.Name)
	var m meaning
	if found := fallbackPart.FindStringSubmatch(text); found != nil {
		text, m.fallback = strings.TrimSuffix(text, found[0]), found[1]
	}
	text, m.required = strings.CutSuffix(text, " Required.")
	if found := choicesPart.FindStringSubmatch(text); found != nil {
		for _, choice := range quoted.FindAllStringSubmatch(found[1], -1) {
			m.choices = append(m.choices, choice[1])
		}
	}
	m.prose = "`" + field.Key + "`" + strings.TrimPrefix(text, field.Name)
	return m
}
