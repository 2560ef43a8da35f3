package awsapi

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEditOf(t *testing.T) {
	type tags = map[string]string
	for name, c := range map[string]struct {
		live, wanted, before tags
		want                 tagEdit
	}{
		"added or changed":     {tags{"a": "1"}, tags{"a": "2", "b": ""}, tags{"a": "1"}, tagEdit{set: []string{"a", "b"}}},
		"removed":              {tags{"a": "1"}, nil, tags{"a": "1"}, tagEdit{remove: []string{"a"}}},
		"removed by hand":      {nil, tags{"a": "1"}, tags{"a": "1"}, tagEdit{set: []string{"a"}}},
		"already gone":         {nil, nil, tags{"a": "1"}, tagEdit{}},
		"other people's stays": {tags{"a": "1", "theirs": "x"}, tags{"a": "1"}, nil, tagEdit{}},
	} {
		assert.Equal(t, c.want, editOf(c.live, c.wanted, c.before), name)
	}
}
