package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shoal-iac/shoal/components/nodespec"
)

// answer is what a kubelet says that it runs with. JSON matches its keys to ours, whatever their case.
type answer struct {
	KubeletConfig *nodespec.Kubelet
	err           error
}

// askKubelets leaves out the nodes that are not ready, which the count has already reported.
func (c cluster) askKubelets(ctx context.Context, nodes []node) map[string]*answer {
	answers, slots := map[string]*answer{}, make(chan struct{}, 16)
	var asking sync.WaitGroup
	for _, one := range nodes {
		if !one.ready() {
			continue
		}
		own := &answer{}
		answers[one.Metadata.Name] = own
		slots <- struct{}{}
		asking.Go(func() {
			defer func() { <-slots }()
			page, err := get[answer](ctx, c, "/api/v1/nodes/"+one.Metadata.Name+"/proxy/configz")
			if err == nil && page.KubeletConfig == nil {
				err = errors.New("its /configz has no settings")
			}
			*own = answer{page.KubeletConfig, err}
		})
	}
	asking.Wait()
	return answers
}

// settings spell each of a kubelet's, or give "" for one that is left to the image.
var settings = []struct {
	key   string
	spell func(nodespec.Kubelet) string
}{
	{"cpuManagerPolicy", func(k nodespec.Kubelet) string { return cmp.Or(k.CPUManagerPolicy, "none") }},
	{"cpuCfsQuota", func(k nodespec.Kubelet) string { return fmt.Sprint(k.CPUCFSQuota == nil || *k.CPUCFSQuota) }},
	{"cpuCfsQuotaPeriod", func(k nodespec.Kubelet) string {
		if period, err := time.ParseDuration(k.CPUCFSQuotaPeriod); err == nil {
			return period.String()
		}
		return ""
	}},
	{"podPidsLimit", func(k nodespec.Kubelet) string { return number(k.PodPidsLimit) }},
	{"maxPods", func(k nodespec.Kubelet) string { return number(k.MaxPods) }},
	{"allowedUnsafeSysctls", func(k nodespec.Kubelet) string { return joined(k.AllowedUnsafeSysctls) }},
}

func number(value *int) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// kubelets has a row for each setting that is declared or differs, or else one for the defaults.
func (p pool) kubelets(nodes []node, answers map[string]*answer) []Row {
	var rows []Row
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(n node) bool {
		own := answers[n.Metadata.Name]
		if own != nil && own.err != nil && len(rows) == 0 {
			rows = append(rows, unknown(p.subject, "kubelet", fmt.Errorf("%s: %w", n.Metadata.Name, own.err)))
		}
		return own == nil || own.err != nil
	})
	if len(nodes) == 0 {
		return rows
	}
	for _, setting := range settings {
		declared := setting.spell(p.Kubelet)
		row := p.each(nodes, "kubelet."+setting.key, declared, func(n node) (string, bool) {
			live := setting.spell(*answers[n.Metadata.Name].KubeletConfig)
			return cmp.Or(live, "unset"), live == declared
		})
		if declared != "" && (row.Result != Matches || declared != setting.spell(nodespec.Kubelet{})) {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		rows = append(rows, compared(p.subject, "kubelet", "defaults", "defaults", true))
	}
	return rows
}
