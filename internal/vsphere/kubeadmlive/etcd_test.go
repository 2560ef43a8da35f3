package kubeadmlive

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAMemberLeavesOnlyWhenEtcdCanSpareIt(t *testing.T) {
	for _, c := range []struct{ members, healthy, refusal string }{
		{"a,b,c", "a,b,c", ""},
		{"a,b", "a,b", ""},
		{"a,b,c", "b,c", ""},
		{"a,b,c,", "a,b,c", ""},
		{"b,c", "b", ""},
		{"a,b,c,d,e", "c,d,e", ""},
		{"a", "a", "only member"},
		{"a,b,c", "a,b", "down on c"},
		{"a,b,c,d,e", "a,b,c,d", "down on e"},
		{"a,b,c,d,e", "d,e", "down on b and c"},
	} {
		state := etcd{healthy: strings.Split(c.healthy, ",")}
		for name := range strings.SplitSeq(c.members, ",") {
			state.members = append(state.members, member{Name: name})
		}
		if err := state.canLose("a"); c.refusal == "" {
			assert.NoError(t, err, c)
		} else {
			assert.ErrorContains(t, err, c.refusal, c)
		}
	}
}
