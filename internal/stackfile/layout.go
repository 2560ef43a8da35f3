package stackfile

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/shoal-iac/shoal/internal/stackfile/place"
)

// FindProject gives the project file that Pulumi would use in a folder, or "" if there is none.
func FindProject(dir string) string {
	absolute, err := filepath.Abs(dir)
	for err == nil {
		for _, name := range []string{"Pulumi.json", projectFile, "Pulumi.yml"} {
			if info, err := os.Stat(filepath.Join(absolute, name)); err == nil && !info.IsDir() {
				return filepath.Join(absolute, name)
			}
		}
		if absolute == filepath.Dir(absolute) {
			break
		}
		absolute = filepath.Dir(absolute)
	}
	return ""
}

// Layout says where Pulumi keeps a project's stack files, and how their names end.
type Layout struct{ Dir, Extension string }

// LayoutOf takes a project file's path, and its text if that could be read.
func LayoutOf(path string, project *place.Document) Layout {
	var below string
	if project != nil {
		// Text under config is the older way to name the folder.
		below = cmp.Or(textAt(project.Top(), "stackConfigDir"), textAt(project.Top(), configKey))
	}
	return Layout{filepath.Join(filepath.Dir(path), below), filepath.Ext(path)}
}

// File is the path of a stack's file. The name may have the organisation and the project before it.
func (l Layout) File(stack string) string {
	return filepath.Join(l.Dir, "Pulumi."+stack[strings.LastIndex(stack, "/")+1:]+l.Extension)
}

// Stacks lists those that have a file.
func (l Layout) Stacks() (stacks []string) {
	entries, _ := os.ReadDir(l.Dir) // Pulumi makes the folder with the first stack's file.
	for _, entry := range entries {
		rest, begins := strings.CutPrefix(entry.Name(), "Pulumi.")
		if stack, ends := strings.CutSuffix(rest, l.Extension); begins && ends && stack != "" {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}
