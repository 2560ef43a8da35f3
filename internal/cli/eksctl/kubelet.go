package eksctl

import (
	"cmp"
	"strings"

	"github.com/shoal-iac/shoal/components/nodespec"
	"github.com/shoal-iac/shoal/internal/problem"
	"github.com/shoal-iac/shoal/internal/rules/kubeletconfig"
)

// kubelet reads the keys that Shoal writes, as kubeletExtraConfig is a KubeletConfiguration too.
func (c *converter) kubelet(group *value, at problem.Path) nodespec.Kubelet {
	extra := group.get("kubeletExtraConfig")
	perNode := c.number(group.get("maxPodsPerNode"), at.Field("maxPods"))
	if perNode != nil {
		c.leave(extra.get("maxPods"), "maxPodsPerNode sets the same limit")
	}
	var kubelet nodespec.Kubelet
	for _, key := range kubeletconfig.Keys[kubeletconfig.File]() {
		from, to := extra.get(key.Written), at.Field(key.Name)
		switch field := key.In(&kubelet).(type) {
		case *string:
			*field = c.text(from, to)
		case **bool:
			*field = c.truth(from, to)
		case **int:
			*field = c.number(from, to)
		case *[]string:
			*field = c.list(from, to)
		default:
			c.leave(from, "the import cannot read it; copy it to %s", to)
		}
	}
	for _, key := range kubeletconfig.Keys[nodespec.Kubelet]() {
		for _, setting := range extra.entries() {
			if strings.EqualFold(setting.key, key.Name) && !c.touched(setting) {
				c.leave(setting, "%s", kubeletRemedy(key))
			}
		}
	}
	kubelet.MaxPods = cmp.Or(perNode, kubelet.MaxPods)
	return kubelet
}

// kubeletRemedy is for a setting that looks like one of Shoal's keys, and was not read.
func kubeletRemedy(key kubeletconfig.Key) string {
	for _, read := range kubeletconfig.Keys[kubeletconfig.File]() {
		if read.Name == key.Name {
			return "the kubelet spells it " + read.Written + "; set the pool's kubelet." + key.Name
		}
	}
	return "Shoal has kubelet." + key.Name + ", but not on EKS"
}
