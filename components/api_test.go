package components_test

import (
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/shoal-iac/shoal/"

// publicPackages has the documentation of every package that another module can import.
func publicPackages(t *testing.T) []*doc.Package {
	positions, files := token.NewFileSet(), map[string][]*ast.File{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
		files[filepath.Dir(path)] = append(files[filepath.Dir(path)], file)
		return err
	}))
	var packages []*doc.Package
	for dir, all := range files {
		one, err := doc.NewFromFiles(positions, all, dir)
		require.NoError(t, err)
		packages = append(packages, one)
	}
	require.Greater(t, len(packages), 5)
	return packages
}

func TestEveryExportedNameHasADocComment(t *testing.T) {
	for _, pkg := range publicPackages(t) {
		check := func(name, comment string) {
			if comment == "" {
				t.Errorf("%s: %s has no doc comment", pkg.ImportPath, name)
			}
		}
		check("the package", pkg.Doc)
		values, functions := slices.Concat(pkg.Consts, pkg.Vars), pkg.Funcs
		for _, kind := range pkg.Types {
			check(kind.Name, kind.Doc)
			values, functions = slices.Concat(values, kind.Consts, kind.Vars), slices.Concat(functions, kind.Funcs, kind.Methods)
			ast.Inspect(kind.Decl, func(node ast.Node) bool {
				if field, isField := node.(*ast.Field); isField && len(field.Names) > 0 && field.Names[0].IsExported() {
					check(kind.Name+"."+field.Names[0].Name, field.Doc.Text()+field.Comment.Text())
				}
				return true
			})
		}
		for _, function := range functions {
			check(function.Name, function.Doc)
		}
		for _, group := range values {
			for _, spec := range group.Decl.Specs {
				value := spec.(*ast.ValueSpec)
				check(value.Names[0].Name, group.Doc+value.Doc.Text())
			}
		}
	}
}

func TestEveryComponentHasARunnableExample(t *testing.T) {
	components := 0
	for _, pkg := range publicPackages(t) {
		for _, kind := range pkg.Types {
			for _, constructor := range kind.Funcs {
				if constructor.Name == "New"+kind.Name {
					components++
					runs := slices.ContainsFunc(constructor.Examples, func(example *doc.Example) bool { return example.Output != "" })
					assert.True(t, runs, "%s: %s has no example with an Output", pkg.ImportPath, constructor.Name)
				}
			}
		}
	}
	assert.Greater(t, components, 10)
}

func list(t *testing.T, format string, packages ...string) string {
	listed, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-f", format}, packages...)...).Output()
	require.NoError(t, err)
	return string(listed)
}

func TestAPlatformCompilesNoOtherCloudsSDK(t *testing.T) {
	sdks := map[string]string{"aws": "pulumi-aws", "gcp": "pulumi-gcp"}
	for _, pkg := range publicPackages(t) {
		dependencies := list(t, "{{.Deps}}", "./"+pkg.ImportPath)
		for platform, sdk := range sdks {
			assert.Equal(t, pkg.ImportPath == platform, strings.Contains(dependencies, sdk), "whether %s compiles %s", pkg.ImportPath, sdk)
		}
	}
}

func TestExampleProgramsUseOnlyWhatOthersCan(t *testing.T) {
	imports := list(t, "{{.Imports}}", module+"examples/...")
	assert.Contains(t, imports, module+"components/tidb")
	assert.NotContains(t, imports, module+"internal")
}
