package inherit

import (
	"slices"
	"strings"

	"github.com/shoal-iac/shoal/internal/problem"
)

// Origin says where an inherited value was written.
type Origin struct {
	At problem.Path
	// Files has two items for a block that has keys from both.
	Files []string

	// whole is false for a block in which the heir has written something too.
	whole, isBlock bool
}

func (o Origin) String() string {
	text := "inherited from " + string(o.At) + " in " + strings.Join(o.Files, " and ")
	if !o.whole {
		return "partly " + text
	}
	return text
}

// Origins has the origin of each inherited value and block, by the path that it has in its heir.
type Origins map[problem.Path]Origin

// Note adds what one heir inherits. The layers begin with the farthest, and end with the heir itself.
func (o Origins) Note(merged map[string]any, layers ...Layer) {
	for key, value := range merged {
		o.note(key, value, layers)
	}
}

// note gives the files that a value comes from, with "" for the heir.
func (o Origins) note(key string, value any, outer []Layer) (files []string) {
	layers, nearest := make([]Layer, len(outer)), ""
	for i, layer := range outer {
		written, has := layer.Values[key]
		entries, _ := written.(map[string]any)
		if layers[i] = (Layer{layer.File, layer.At.Key(key), entries}); has {
			nearest = layer.File
		}
	}
	entries, isBlock := value.(map[string]any)
	for inner, entry := range entries {
		files = append(files, o.note(inner, entry, layers)...)
	}
	if len(entries) == 0 || nearest == "" {
		files = append(files, nearest)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	if defaults := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return file == "" }); len(defaults) > 0 {
		o[layers[len(layers)-1].At] = Origin{At: layers[0].At, Files: defaults, whole: len(defaults) == len(files), isBlock: isBlock}
	}
	return files
}

// Of finds the origin of the value at a path, which may lead into a list.
func (o Origins) Of(at problem.Path) (Origin, bool) {
	holder, inherited := o.Holder(at)
	if !inherited {
		return Origin{}, false
	}
	origin := o[holder]
	origin.At += at[len(holder):]
	return origin, true
}

// Holder is the path itself if it has an origin, or else that of the inherited list which it leads into.
func (o Origins) Holder(at problem.Path) (problem.Path, bool) {
	origin, outer := o.around(at)
	return outer, outer != "" && (outer == at || !origin.isBlock)
}

// OfBlock finds the origin of the block that lacks the key at a path, if all of that block is inherited.
func (o Origins) OfBlock(at problem.Path) (Origin, bool) {
	origin, outer := o.around(at)
	return origin, origin.whole && origin.isBlock && strings.LastIndex(string(at), ".") == len(outer)
}

// around finds the innermost inherited value that holds the path.
func (o Origins) around(at problem.Path) (Origin, problem.Path) {
	for ; at != ""; at = at.Parent() {
		if origin, inherited := o[at]; inherited {
			return origin, at
		}
	}
	return Origin{}, ""
}
