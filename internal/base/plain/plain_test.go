package plain_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/internal/base/plain"
)

type object = map[string]any

func tree(t *testing.T, text string) object {
	t.Helper()
	decoded, err := plain.Decode[object](text)
	require.NoError(t, err)
	return decoded
}

// Names hash this text, and steps compare it.
func TestJSONIsAlwaysTheSameText(t *testing.T) {
	assert.Equal(t, `{"a":[1,"\u003c"],"b":{"c":null,"d":true}}`, plain.JSON(object{"b": object{"d": true, "c": nil}, "a": []any{1, "<"}}))
	assert.Panics(t, func() { plain.JSON(object{"a": func() {}}) })
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	const text = `{"big":18446744073692774399,"ratio":1.0,"size":10000000000000000000000}`
	assert.Equal(t, text, plain.JSON(plain.Clone(tree(t, text))))
}

func TestACloneSharesNothing(t *testing.T) {
	type pool struct {
		Size  *int
		Zones map[string][]string
	}
	original := pool{new(1), map[string][]string{"west": {"a"}}}
	clone := plain.Clone(original)
	require.Equal(t, original, clone)
	*clone.Size, clone.Zones["west"][0] = 2, "b"
	assert.Equal(t, pool{new(1), map[string][]string{"west": {"a"}}}, original)
}

func TestMergeJoinsMapsAndReplacesTheRest(t *testing.T) {
	for _, c := range []struct{ tree, patch, want string }{
		{`{"a":{"b":1,"c":2}}`, `{"a":{"c":3},"d":4}`, `{"a":{"b":1,"c":3},"d":4}`},
		{`{"a":[1,2]}`, `{"a":[3]}`, `{"a":[3]}`},
		{`{"a":1,"b":{"c":2}}`, `{"a":{"c":3},"b":false}`, `{"a":{"c":3},"b":false}`},
		{`{"a":{"b":1}}`, `{"a":{}}`, `{"a":{"b":1}}`},
	} {
		merged := tree(t, c.tree)
		plain.Merge(merged, tree(t, c.patch))
		assert.JSONEq(t, c.want, plain.JSON(merged))
	}
}

func TestALaterMergeLeavesAnEarlierPatchAlone(t *testing.T) {
	merged, patch := object{}, tree(t, `{"a":{"b":1}}`)
	plain.Merge(merged, patch)
	plain.Merge(merged, tree(t, `{"a":{"b":2}}`))
	assert.JSONEq(t, `{"a":{"b":1}}`, plain.JSON(patch))
}

func TestAtIsNilWhereKeysLeadNowhere(t *testing.T) {
	config := plain.Tree(struct{ Log struct{ Level string } }{struct{ Level string }{"warn"}})
	assert.Equal(t, "warn", plain.At(config, "Log", "Level"))
	assert.Nil(t, plain.At(config, "Log", "Level", "deeper"))
	assert.Nil(t, plain.At(config, "absent", "Level"))
}

func TestKeysAndUnionLeaveTheirMapsAlone(t *testing.T) {
	stack, pool := map[string]string{"team": "db", "env": "prod"}, map[string]string{"team": "web", "app": "shop"}
	assert.Equal(t, []string{"app", "env", "team"}, plain.Keys(stack, nil, pool))
	assert.Equal(t, map[string]string{"app": "shop", "env": "prod", "team": "web"}, plain.Union(stack, nil, pool))
	assert.Equal(t, map[string]string{"team": "db", "env": "prod"}, stack)
}
