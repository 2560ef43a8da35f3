package program

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryKindOfNameLeadsToItsSite(t *testing.T) {
	for _, name := range []string{"west-2", "west-2/cluster", "west-2.shop/ready", "west-2~3f2a/vpc", "west-2~3f2a.apps", "record:sites.west-2", "record:sites.west-2.nodePools.apps"} {
		assert.Equal(t, "west-2", siteOf(name), name)
	}
}
