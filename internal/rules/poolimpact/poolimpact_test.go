package poolimpact

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/change"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/kubeletconfig"
)

// groups are fixed by their zones, and by whether the type is an Arm one.
var groups Groups[string] = func(pool Pool) []string {
	zones := []string{strings.Join(pool.Zones, "+")}
	if pool.Zonal {
		zones = slices.Clone(pool.Zones)
	}
	for i := range zones {
		if strings.HasPrefix(pool.InstanceType, "arm") {
			zones[i] += " on Arm"
		}
	}
	return zones
}

func tableWith(own Table) Table {
	return groups.Table("", Kubelet(kubeletconfig.Keys[kubeletconfig.File](), "nodes roll"), own)
}

type edit func(*Pool)

// verdictOn edits one field of a pool of three nodes in two zones. The givens hold before and after.
func verdictOn(t *testing.T, made edit, given ...edit) change.Change {
	t.Helper()
	old := Pool{Pool: nodespec.Pool{Machine: nodespec.Machine{InstanceType: "x86-small", Zones: []string{"a", "b"}}, Size: new(3)}}
	for _, one := range given {
		one(&old)
	}
	now := old
	made(&now)
	changes := Compare(tableWith(nil), "web", old, now)
	require.Len(t, changes, 1)
	return changes[0]
}

func typed(name string) edit  { return func(p *Pool) { p.InstanceType = name } }
func in(zones ...string) edit { return func(p *Pool) { p.Zones = zones } }
func zonal(p *Pool)           { p.Zonal = true }
func withVolumes(p *Pool)     { p.HoldsVolumes = true }
func withLocalDisks(p *Pool)  { p.LocalDisks = true }
func withFewerPods(p *Pool)   { p.Kubelet.MaxPods = new(30) }

func tainted(effects ...string) edit {
	return func(p *Pool) {
		p.Taints = nil
		for _, effect := range effects {
			p.Taints = append(p.Taints, nodespec.Taint{Key: "reserved", Effect: effect})
		}
	}
}

func TestTheSpecialCases(t *testing.T) {
	for name, c := range map[string]struct {
		made  edit
		given []edit
		want  change.Impact
	}{
		"a larger type":                  {typed("x86-large"), nil, change.Rolling},
		"another architecture":           {typed("arm-small"), nil, change.Replace},
		"one more zone":                  {in("a", "b", "c"), nil, change.Replace},
		"a zonal pool gains a zone":      {in("a", "b", "c"), []edit{zonal}, change.InPlace},
		"a zonal pool loses a zone":      {in("a"), []edit{zonal}, change.Replace},
		"volumes lose their zone":        {in("a"), []edit{zonal, withVolumes}, change.Refused},
		"a pool turns zonal":             {zonal, nil, change.Replace},
		"a pool in one zone turns zonal": {zonal, []edit{in("a")}, change.InPlace},
		"a new NoSchedule taint":         {tainted("NoSchedule"), nil, change.InPlace},
		"a new NoExecute taint":          {tainted("NoExecute"), nil, change.Refused},
		"a NoExecute taint stays":        {tainted("NoExecute", "NoSchedule"), []edit{tainted("NoExecute")}, change.InPlace},
		"local disks would roll":         {withFewerPods, []edit{withLocalDisks}, change.Refused},
		"local disks would be replaced":  {typed("arm-small"), []edit{withLocalDisks}, change.Refused},
		"local disks stay":               {tainted("NoSchedule"), []edit{withLocalDisks}, change.InPlace},
	} {
		assert.Equal(t, c.want, verdictOn(t, c.made, c.given...).Impact, name)
	}
}

func TestARollHasThePlatformsReasonAndCountsItsNodes(t *testing.T) {
	assert.Equal(t, "web.kubelet.maxPods: rolling: nodes roll (3 nodes)", verdictOn(t, withFewerPods).String())
}

func TestOnlyAPoolWithVolumesCanLoseData(t *testing.T) {
	assert.True(t, verdictOn(t, typed("arm-small")).LosesNoData)
	assert.False(t, verdictOn(t, typed("arm-small"), withVolumes).LosesNoData)
}

func TestAPlatformsOwnRowsWin(t *testing.T) {
	own := Row{Unsupported: "does not exist here"}
	table := tableWith(Table{"spot": own, "kubelet.maxPods": own})
	assert.Equal(t, []Row{own, own}, []Row{table["spot"], table["kubelet.maxPods"]})
}

func TestEveryKubeletKeyHasARow(t *testing.T) {
	all := kubeletconfig.Keys[nodespec.Kubelet]()
	table := Kubelet(all, NodesRoll)
	for _, key := range all {
		assert.NotEmpty(t, table["kubelet."+key.Name].Impact, "%s needs a row in Kubelet", key.Name)
	}
	assert.Len(t, table, len(all))
}

func TestAKubeletKeyThatIsNotWrittenIsRefused(t *testing.T) {
	written := slices.DeleteFunc(kubeletconfig.Keys[nodespec.Kubelet](), func(key kubeletconfig.Key) bool { return key.Name == "maxPods" })
	var pool Pool
	pool.Kubelet = nodespec.Kubelet{CPUManagerPolicy: "static", MaxPods: new(30)}
	var problems problem.List
	Kubelet(written, NodesRoll).RefuseUnsupported("web", pool, &problems)
	assert.EqualError(t, problems.Err(), "web.kubelet.maxPods: cannot be set on this platform; remove it")
}
